"""stress-ng's stressors verify their own work under kymo too. `./dev stress` runs this."""

import re

import pytest
from differential import STATUS_UNSUPPORTED, Comparison, Outcome

NO_RESOURCE, NOT_IMPLEMENTED = 3, 4
# Only with this may an ordinary user install a seccomp filter.
LAUNCHER = ["setpriv", "--no-new-privs"]

# Each has its count of operations, and then the options that keep it small. A time ends sem and
# sigio, which can hang even alone once their count is reached. zombie is left out, since its own
# check has a race that fails it even alone.
STRESSORS = """
pthread 400 --pthread-max 32
mutex 2000
sem 2000 --timeout 1
sem-sysv 2000
futex 1000
exit-group 20
tlb-shootdown 20
membarrier 20
switch 5000
sleep 100 --sleep-max 16
nanosleep 200 --nanosleep-threads 4
fork 100
vfork 200
clone 30 --clone-max 8
exec 30 --exec-max 4
spawn 30
daemon 30
wait 200
session 30
pidfd 30
ptrace 1000
signal 5000
sigabrt 30
sigchld 50
sigfd 2000
sigfpe 5000
sigio 100000000 --timeout 1
signest 200
sigpending 5000
sigpipe 100
sigq 2000
sigrt 500
sigsegv 5000
sigsuspend 1000
sigtrap 5000
bad-altstack 30
stackmmap 3
longjmp 2000
context 500
alarm 20
timer 2000 --timer-freq 10000
timerfd 2000 --timerfd-freq 10000
itimer 50
clock 50
malloc 20000 --malloc-bytes 16k --malloc-max 1024 --malloc-pthreads 2
brk 5000
mmap 3 --mmap-bytes 2m
mmapaddr 200
mmapfixed 3
mprotect 2000
mremap 3 --mremap-bytes 2m
munmap 200
mlock 200
madvise 3
mincore 50
msync 50 --msync-bytes 2m
memfd 5 --memfd-bytes 2m --memfd-fds 16
shm 3 --shm-bytes 2m --shm-objs 4
shm-sysv 3 --shm-sysv-bytes 2m --shm-sysv-segs 4
fault 500
userfaultfd 500 --userfaultfd-bytes 2m
vm-rw 5 --vm-rw-bytes 2m
pkey 500
pipe 5000
fifo 2000
poll 2000
epoll 500 --epoll-domain unix
eventfd 2000
sockfd 500
sockpair 1000
mq 2000
msg 2000
splice 500
tee 200
sendfile 50 --sendfile-size 1m
copy-file 20
aio 200
io-uring 500
open 1000 --open-max 256
close 200
dup 3
fcntl 200
flock 1000
lockf 500
dir 500
getdent 200
rename 500
seek 500 --seek-size 2m
pty 3 --pty-max 16
seccomp 30
landlock 10
prctl 20
personality 200
rlimit 200
usersyscall 2000
vdso 20000
get 30
dynlib 30
cpu 60
fp-error 20000
regs 200
qsort 3 --qsort-size 16384
tsearch 3 --tsearch-size 8192
zlib 10
""".strip().splitlines()


def verdicts(outcome):
    """Keeps the complaints and the last word. The other lines hold rates, times and process ids."""
    print(outcome.stdout, outcome.stderr)
    if outcome.status in (NO_RESOURCE, NOT_IMPLEMENTED) or "will be skipped" in outcome.stderr:
        return outcome._replace(status=STATUS_UNSUPPORTED)
    lines = (outcome.stdout + outcome.stderr).splitlines()
    told = [line for line in lines if not re.match(r"stress-ng: (info|metrc):", line)]
    told += re.findall(r"\w*successful run completed|skipp\w+", "\n".join(lines))
    return Outcome(outcome.status, "\n".join(re.sub(r"\[\d+\] ", "", line) for line in told), "")


@pytest.mark.parametrize("row", STRESSORS, ids=lambda row: row.split()[0])
def test_a_stressor_verifies_its_work(kymo, row):
    name, operations, *options = row.split()
    command = ["stress-ng", f"--{name}", 1, f"--{name}-ops", operations, *options, "--verify"]
    Comparison(kymo).check(*command, digest=verdicts, launcher=LAUNCHER)
