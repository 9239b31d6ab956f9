// Command spinner burns CPU for SECONDS: spinner CASE SECONDS.
package main

import (
	"encoding/json"
	"os"
	"strconv"
	"time"
)

var (
	sink  int
	kept  [1000]map[string]any
	cases = map[string]func(){"spin": inner, "allocate": allocate}
)

func leaf(sum int) int {
	for i := 0; i < 1000000; i++ {
		sum = sum*31 + i // the hot line
	}
	return sum
}

//go:noinline
func inner() {
	sink = leaf(sink)
}

// Keeps the allocator and the collector busy, both of which use the system stack.
func allocate() {
	for i := range kept {
		text, _ := json.Marshal(map[string]any{"number": i, "list": make([]int, i%50)})
		kept[i] = nil
		_ = json.Unmarshal(text, &kept[i])
	}
}

//go:noinline
func outer(work func(), seconds float64) {
	for start := time.Now(); time.Since(start).Seconds() < seconds; {
		work()
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	outer(cases[os.Args[1]], seconds)
}
