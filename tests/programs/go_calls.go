// Go calls C, which calls Go again; and the runtime runs its own code on other stacks.
// Build: go build -o go_calls go_calls.go     Run: ./go_calls c|callback|heap|clock
// Answer: each spin is under all of its callers, in Go and in C, up to main.main.
package main

/*
#cgo CFLAGS: -O2 -g -fomit-frame-pointer
#include <stdlib.h>
extern void goSpin(long);
#define APART static __attribute__((noinline, noclone, used))
APART void c_spin(long n) { for (; n; n--) __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp"); }
APART void c_work(long n) { c_spin(n); __asm__ volatile("" :: "r"(malloc(1000))); }
APART void c_call_back(long n) { goSpin(n); __asm__ volatile(""); }
*/
import "C"

import (
	"fmt"
	"os"
	"time"
)

type node struct{ left, right *node }

var kept *node

//export goSpin
func goSpin(n C.long) { spin(int(n)) }

//go:noinline
func spin(n int) (x uint64) {
	for i := 0; i < n; i++ {
		x = step(x)
	}
	return
}

func step(x uint64) uint64 { return x*6364136223846793005 + 1 }

//go:noinline
func callC() { C.c_work(1e6) }

//go:noinline
func callBack() { C.c_call_back(1e6) }

//go:noinline
func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func fillHeap() { kept = grow(16) }

//go:noinline
func readClock() { time.Now() }

//go:noinline
func repeat(job func()) {
	for start := time.Now(); time.Since(start) < 400*time.Millisecond; {
		job()
	}
}

func main() {
	repeat(map[string]func(){"c": callC, "callback": callBack, "heap": fillHeap, "clock": readClock}[os.Args[1]])
	fmt.Println("ok")
}
