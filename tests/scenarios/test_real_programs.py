"""Real programs give the same output and status under --all as they do alone."""

import shutil

import pytest

PYTHON = """
import concurrent.futures, hashlib, subprocess, threading
lock = threading.Lock()
def digest(n):
    with lock:
        return hashlib.sha1(bytes(n)).hexdigest()
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(list(pool.map(digest, range(0, 10**7, 10**6))), subprocess.getoutput("cat in | wc"))
raise SystemExit(3)
"""
PERL = """
open(my $in, "sort -r in |"); my %seen; $seen{length $_}++ while <$in>;
$SIG{ALRM} = sub { print "rang\\n" }; alarm 1; kill ALRM => $$; alarm 0;
print map { "$_ $seen{$_}\\n" } sort keys %seen; exit 4
"""
NODE = """
const { Worker } = require("worker_threads");
const work = "let s = 0; for (let i = 0; i < 3e7; i++) s ^= i * 7; console.log(s)";
new Worker(work, { eval: true }).on("exit", () =>
  require("zlib").gzip(require("fs").readFileSync("in"), (_, data) => console.log(data.length)));
"""
GIT = """
rm -rf r; git init -q -b main r && cd r && cp ../in . && git add in &&
git -c user.name=n -c user.email=e@e commit -qm one && git gc -q && git log --stat --format=%s
"""
SCRIPT = """
trap 'echo leaving' EXIT
for i in 1 2 3; do (grep -c "$i" in | sed 's/^/lines: /') & wait; done
tar cf - in | gzip | tar tzf -; cat absent; exit 7
"""
FORKING_SERVER = """
import os, socket, socketserver
class Shout(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.readline().upper())
with socketserver.ForkingTCPServer(("127.0.0.1", 0), Shout) as server:
    if os.fork() == 0:
        for i in range(20):
            with socket.create_connection(server.server_address) as connection:
                connection.sendall(b"request %d\\n" % i)
                print(connection.makefile().readline(), end="", flush=True)
        os._exit(0)
    for _ in range(20):
        server.handle_request()
"""
GO = """package main
import ("fmt"; "os/exec"; "sort")
func main() {
    done := make(chan int)
    for i := 0; i < 8; i++ {
        go func() {
            numbers := make([]int, 100000)
            for j := range numbers { numbers[j] = j * 7919 % 100003 }
            sort.Ints(numbers)
            done <- numbers[500]
        }()
    }
    for i := 0; i < 8; i++ { fmt.Println(<-done) }
    fmt.Println(exec.Command("true").Run())
}
"""
JAVA = """class Sum {
    public static void main(String[] arguments) {
        System.out.println(java.util.stream.IntStream.range(0, 300000).parallel()
            .mapToObj(Integer::toString).sorted().skip(1000).findFirst().get());
    }
}
"""
CXX = "#include <map>\nint f(int x) { return std::map<int, int>{{1, 2}, {3, 4}}[x]; }\n"
VIDEO = "-nostdin -v error -f lavfi -i testsrc=d=1 -c:v mpeg4 -threads 2 -f md5 -"
COMMANDS = {
    "sqlite3": ["sqlite3", "", "CREATE TABLE t(a);", ".import in t", "SELECT max(a) FROM t"],
    "python3": ["python3", "-c", PYTHON],
    "perl": ["perl", "-e", PERL],
    "git": ["sh", "-c", GIT],
    "xz": ["xz", "-T2", "--block-size=100K", "-c", "in"],
    "ffmpeg": ["ffmpeg", *VIDEO.split()],
    "node": [shutil.which("node"), "-e", NODE],
    "java": ["java", "-Xmx128m", "Sum"],
    "go": ["./sorter"],
    "g++": ["g++", "-O2", "-S", "-o", "-", "map.cc"],
    "script": ["sh", "-c", SCRIPT],
    "server": ["python3", "-c", FORKING_SERVER],
}


@pytest.fixture(scope="module")
def user(make_kymo):
    kymo = make_kymo()
    for name, text in (("sorter.go", GO), ("Sum.java", JAVA), ("map.cc", CXX)):
        kymo.write(name, text)
    kymo.shell("seq 100000 > in && go build sorter.go && javac -J-XX:TieredStopAtLevel=1 Sum.java")
    return kymo


@pytest.mark.parametrize("sampler", ["perf", "timer"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_program_does_not_notice(user, name, sampler, request):
    if sampler == "perf":
        request.getfixturevalue("perf_allowed")
    alone = user.execute(*COMMANDS[name], status=None)
    flags = ["-q", "--all", "--sampler", sampler]
    seen = user.record(*COMMANDS[name], flags=flags, status=alone.returncode)
    assert alone.stdout and (seen.stdout, seen.stderr) == (alone.stdout, alone.stderr)
    info = user.info()
    assert info["complete"] and user.stacks().whole > 0
    is_static = any("static" in warning for warning in info["warnings"])
    assert is_static if name == "go" else user.stacks("--metric", "alloc_count").whole > 10
