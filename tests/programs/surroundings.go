// Uses Go's threads, signals and collector, and prints what it was started with.
// Build: go build -o surroundings surroundings.go     Run: ./surroundings
// Answer: whatever it prints unprofiled.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
)

func count(results chan<- int) {
	words := map[string]bool{}
	for i := 0; i < 50000; i++ {
		words[fmt.Sprint(i)] = true
	}
	results <- len(words)
}

func main() {
	fmt.Println(os.Environ())
	results := make(chan int)
	go count(results)
	go count(results)
	fmt.Println(<-results, <-results)
	runtime.GC()

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	fmt.Println(syscall.Kill(os.Getpid(), syscall.SIGUSR1), <-signals)
	output, failure := exec.Command("env").Output()
	fmt.Println(string(output), failure)

	defer func() { fmt.Println(recover()) }()
	var nowhere *int
	fmt.Println(*nowhere)
}
