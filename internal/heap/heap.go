// Package heap sets up the garbage collector for a program that runs for seconds. Import it for that effect.
//
// It is a package of its own because that is initialized before Kubernetes' packages, which allocate
// much and keep nearly all of it.
package heap

import (
	"runtime"
	"runtime/debug"
)

const (
	// firstCollection is the size that a small run never reaches.
	firstCollection = 256 << 20
	// percent trades some memory for fewer collections after that.
	percent = 200
)

func init() {
	// Nothing reads a heap profile.
	runtime.MemProfileRate = 0
	given := debug.SetMemoryLimit(-1)
	if given <= firstCollection {
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new(*byte), collectAsUsual, given)
}

// collectAsUsual runs after the first collection. It leaves alone a process that has set a limit of its own by then.
func collectAsUsual(limit int64) {
	if debug.SetMemoryLimit(-1) == firstCollection {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
