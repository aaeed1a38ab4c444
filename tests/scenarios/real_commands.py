"""Bash scripts that put Debian's programs through their habits, and always print the same."""

SCRIPTS = {}

SCRIPTS[
    "coreutils"
] = r"""
seq 30000 | sort -r --parallel=2 -S 100k -T . | tee sorted | uniq | sha256sum
mkdir -p a/b && cp sorted a/b/c && ln -s b/c a/link && cp -a a copy && du -s --apparent-size copy
find copy -printf '%p %y %m\n' | sort; diff -r a copy; ls -1 a; ls missing
stdbuf -oL head -2 sorted; timeout 30 nice env -i A=1 env; yes | head -1; echo "${PIPESTATUS[*]}"
seq 30000 | xargs -P2 -n 15000 echo | wc -c; env
"""

SCRIPTS[
    "bash"
] = r"""
trap 'echo trapped' USR1; kill -USR1 $$
for i in 1 2 3; do echo $(seq $i | wc -l) & wait; done
coproc head -1; echo round >&"${COPROC[1]}"; wait
cat <(echo substituted); wait $!; export -p; trap -p; ulimit -a; ls /proc/self/fd
"""

SCRIPTS[
    "shells"
] = r"""
zsh -fc 'zmodload zsh/mathfunc; print $((sqrt(2))); repeat 2 (print ${(o)$(env)})'
dash -c 'trap "echo left" EXIT; (exit 3); echo $?; export -p'
busybox sh -c 'seq 1000 | awk "{ n += \$1 } END { print n }"; env'
"""

SCRIPTS[
    "text"
] = r"""
seq 20000 | sed -E 's/(.)(.)/\2\1/' | grep -P '(\d)\1' | iconv -t UTF-16 | cksum
gawk 'BEGIN { "echo piped" | getline word; print word; system("env"); print length(ENVIRON) }'
seq 2000 | jq -sc '[add, (map(tostring) | unique | length), env]'
"""

SCRIPTS[
    "archives"
] = r"""
seq 25000 >numbers; XZ_OPT=-1 tar --mtime=@0 -cJf numbers.tar.xz numbers
tar -xOf numbers.tar.xz | cksum
xz -T2 -1 --block-size=64k <numbers | xz -dT2 | zstd -T2 | zstd -d | gzip -n | cksum
"""

SCRIPTS[
    "git"
] = r"""
export GIT_{AUTHOR,COMMITTER}_{NAME=n,EMAIL=e@e,DATE='2001-01-01T00:00Z'}
git init -q -b main . && seq 2000 >a && git add a && git commit -qm one && git gc -q &&
git clone -q . copy && git -C copy log --stat && git grep -c 7 && git -c alias.e='!env' e
"""

SCRIPTS[
    "sqlite3"
] = r"""
sqlite3 data.db 'PRAGMA journal_mode=WAL; PRAGMA threads=2' \
    'CREATE TABLE t AS SELECT value, hex(value) h FROM generate_series(1, 30000)' \
    'CREATE INDEX i ON t(h); SELECT sum(value), max(h) FROM t' '.shell env >&2'
"""

SCRIPTS[
    "make"
] = r"""
printf 'all: a b\n\t@cat $^; env\na b:\n\t@echo $@ $(shell echo made) >$@\n' >Makefile
make -j2 && make missing || echo "status $?"
"""

SCRIPTS[
    "g++"
] = r"""
printf '#include <cstdio>\nint main() { try { throw 1; } catch (int) { puts("caught"); } }' >a.cc
g++ -O2 -pipe a.cc && ./a.out && cksum a.out
"""

SCRIPTS[
    "clang"
] = r"""
echo 'int square(int n) { int unused; return n * n; }' | clang -Wall -O2 -S -xc - -o -
"""

SCRIPTS[
    "perl"
] = r"""
perl -Mthreads -MPOSIX -e '$| = 1;
    print threads->create(sub { my %h = map { $_ => 1 } 1..20000; scalar keys %h })->join, "\n";
    $SIG{ALRM} = sub { die "alarm\n" }; eval { kill ALRM => $$; sleep 9 }; print $@;
    fork or exit 3; wait; print "$?\n", `echo quoted`; $0 = "a new title" x 9;
    print "$_=$ENV{$_}\n" for sort keys %ENV; exec "env"'
"""

SCRIPTS[
    "python"
] = r"""
python3 - <<'END'
import concurrent.futures, ctypes, json, multiprocessing, os, signal, sqlite3, subprocess
signal.signal(signal.SIGPROF, signal.SIG_IGN)
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(list(pool.map(lambda n: len(json.dumps(list(range(n)))), [10**4] * 4)), flush=True)
with multiprocessing.Pool(2) as pool:
    print(pool.map(abs, range(-3, 3)))
print(subprocess.run(["env"], env={"A": "1"}, capture_output=True).stdout, flush=True)
print(os.system("env"), ctypes.CDLL(None).getenv(b"LD_PRELOAD"), os.environ)
END
"""

SCRIPTS[
    "ruby"
] = r"""
ruby --disable-gems -e '
    p 3.times.map { |i| Thread.new { (1..20000).map(&:to_s).size + i } }.map(&:value)
    p Enumerator.new { |out| 3.times { out << _1 } }.then { [_1.next, _1.next] }
    def deep = deep + 1
    begin; deep; rescue SystemStackError => error; p error.class; end
    Process.wait fork { exit 3 }; p $?.exitstatus, `echo quoted`, ENV'
"""

SCRIPTS[
    "lua"
] = r"""
lua5.4 -e 'local next = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end)
    print(next(), next(), pcall(error, "thrown"), io.popen("env"):read("a"))
    print(os.getenv("LD_PRELOAD"))'
"""

SCRIPTS[
    "guile"
] = r"""
guile-3.0 --no-auto-compile -c '
    (write (map (lambda (n) (length (map number->string (iota n)))) (list 20000 30000)))
    (gc) (write (call/cc (lambda (leave) (leave (environ)))))'
"""

SCRIPTS[
    "node"
] = r"""
node -e 'const { Worker } = require("worker_threads");
    const deep = () => deep() + 1;
    try { deep(); } catch (error) { console.log(error.name); }
    console.log(process.env, String(require("child_process").execSync("env")));
    new Worker("console.log(require(`zlib`).gzipSync(`a`.repeat(1e6)).length)", { eval: true });'
"""

SCRIPTS[
    "ffmpeg"
] = r"""
ffmpeg -v error -nostdin -f lavfi -i testsrc=d=0.4 -c:v mpeg4 -threads 2 -bitexact -f md5 -
"""

SCRIPTS[
    "ldd"
] = r"""
ldd /bin/ls | cut -d'(' -f1; ld.so --list /bin/ls | cut -d'(' -f1
"""

SCRIPTS[
    "fakeroot"
] = r"""
fakeroot sh -c 'touch file; chown 12:34 file; stat -c %u:%g file; id -u; echo $LD_PRELOAD'
"""

SCRIPTS[
    "gdb"
] = r"""
gdb -nx -q -readnever -batch -ex run -ex 'print $_exitcode' --args \
    awk 'BEGIN { while (i < 1000000) i++; exit 3 }' 2>&1 | sed 's/process [0-9]*//'
"""

SCRIPTS[
    "strace"
] = r"""
strace -e trace=exit_group awk 'BEGIN { while (i < 1000000) i++ }' 2>&1
"""
