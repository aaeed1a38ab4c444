// Writes cpu.pb.gz and heap.pb.gz with the Go runtime's own profilers.
// Answer: the CPU time is under main.spin, with the label tenant=blue; main.hoard holds 8 MiB.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var sum uint64
var kept [][]byte

func mix(value uint64) uint64 { return value*6364136223846793005 + 1 }

//go:noinline
func spin() {
	for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
		for i := 0; i < 100000; i++ {
			sum = mix(sum)
		}
	}
}

//go:noinline
func hoard() {
	for i := range kept {
		kept[i] = make([]byte, 1<<20)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	kept = make([][]byte, 8)
	hoard()
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.pb.gz"))
	pprof.StartCPUProfile(create("cpu.pb.gz"))
	pprof.Do(context.Background(), pprof.Labels("tenant", "blue"), func(context.Context) { spin() })
	pprof.StopCPUProfile()
}
