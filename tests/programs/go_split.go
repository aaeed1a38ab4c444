// Known CPU shares in Go, which has no C library for the runtime to enter.
// Build: go build go_split.go     Run: go_split [ROUNDS]
// Answer: main.spinA has 3/4 and main.spinB 1/4 of the time, under main.work and main.main.
package main

import (
	"fmt"
	"os"
	"strconv"
)

//go:noinline
func spinA(n int) (x uint64) {
	for i := 0; i < n; i++ {
		x = x*6364136223846793005 + 1
	}
	return
}

//go:noinline
func spinB(n int) (x uint64) {
	for i := 0; i < n; i++ {
		x = x*6364136223846793005 + 3
	}
	return
}

//go:noinline
func work() uint64 { return spinA(300e6) + spinB(100e6) }

func main() {
	rounds := 1
	if len(os.Args) > 1 {
		rounds, _ = strconv.Atoi(os.Args[1])
	}
	for ; rounds > 0 && work() != 0; rounds-- {
	}
	fmt.Println("ok")
}
