//go:build python

// Command extension is the Python module flymem._core, which setup.py builds with
// -buildmode=c-shared. It carries values between module.c and package bridge.
package main

/*
#cgo darwin LDFLAGS: -Wl,-undefined,dynamic_lookup
#cgo windows LDFLAGS: -lpython3
#include <stdlib.h>
#include "value.h"
*/
import "C"

import (
	"context"
	"runtime/cgo"
	"time"
	"unsafe"

	"github.com/flymem/flymem/internal/raw"
	"github.com/flymem/flymem/python/internal/bridge"
)

func main() {}

// signalInterval is how often a long call lets Python look for Ctrl-C.
const signalInterval = 50 * time.Millisecond

//export flymemRun
func flymemRun(values *C.value, count C.int, out *C.reply) {
	run(context.Background(), arguments(values, count), out)
}

// A job is a call that runs on a goroutine of its own.
type job struct {
	cancel context.CancelFunc
	done   chan struct{} // closed once reply is written
	reply  C.reply       // not the caller's, as a daemon thread may end before its job
}

//export flymemStart
func flymemStart(values *C.value, count C.int) C.uintptr_t {
	ctx, cancel := context.WithCancel(context.Background())
	j, args := &job{cancel: cancel, done: make(chan struct{})}, arguments(values, count)
	go func() {
		defer close(j.done)
		defer cancel()
		run(ctx, args, &j.reply)
	}()
	return C.uintptr_t(cgo.NewHandle(j))
}

// flymemWait returns 1 if the job ends within signalInterval, and has then written the reply.
//
//export flymemWait
func flymemWait(handle C.uintptr_t, out *C.reply) C.int {
	j := cgo.Handle(handle).Value().(*job)
	select {
	case <-j.done:
		cgo.Handle(handle).Delete()
		*out = j.reply
		return 1
	case <-time.After(signalInterval):
		return 0
	}
}

// flymemCancel ends a job, and writes the reply for the caller to discard.
//
//export flymemCancel
func flymemCancel(handle C.uintptr_t, out *C.reply) {
	j := cgo.Handle(handle).Value().(*job)
	cgo.Handle(handle).Delete()
	j.cancel()
	<-j.done
	*out = j.reply
}

//export flymemRelease
func flymemRelease(handle C.uintptr_t) {
	cgo.Handle(handle).Value().(bridge.Object).Release()
	cgo.Handle(handle).Delete()
}

func arguments(values *C.value, count C.int) []any {
	args := make([]any, count)
	for i := range args {
		switch v := &unsafe.Slice(values, count)[i]; v.kind {
		case C.KIND_INT:
			args[i] = int(v.number)
		case C.KIND_REAL:
			args[i] = float64(v.real)
		case C.KIND_TEXT:
			args[i] = string(data(v))
		case C.KIND_ARRAY:
			args[i] = bridge.Buffer{Data: data(v), Dimensions: int(v.dimensions), Len: int(v.shape[0])}
		case C.KIND_OBJECT:
			args[i] = cgo.Handle(v.number).Value().(bridge.Object).Value
		}
	}
	return args
}

func data(v *C.value) []byte { return unsafe.Slice((*byte)(v.data), v.size) }

func run(ctx context.Context, args []any, out *C.reply) {
	out.failed, out.count = 0, 0
	if err := bridge.Call(ctx, args, func(results []any) error { return answer(out, results) }); err != nil {
		out.failed = 1
		_ = answer(out, bridge.Describe(err)) // without room for a message, there is none for anything
	}
}

func answer(out *C.reply, results []any) error {
	for i, result := range results {
		if !put(&out.values[i], result) {
			for _, v := range out.values[:i] {
				C.free(v.data)
			}
			return bridge.ErrNoMemory
		}
	}
	out.count = C.int(len(results))
	return nil
}

// put writes a result to v, unless there is no memory for it.
func put(v *C.value, result any) bool {
	*v = C.value{}
	switch r := result.(type) {
	case int:
		v.kind, v.number = C.KIND_INT, C.int64_t(r)
	case float64:
		v.kind, v.real = C.KIND_REAL, C.double(r)
	case bridge.Object:
		v.kind, v.number = C.KIND_OBJECT, C.int64_t(cgo.NewHandle(r))
	case string:
		if !allocate(v, C.KIND_TEXT, len(r)) {
			return false
		}
		copy(data(v), r)
	case bridge.Array:
		if !allocate(v, C.KIND_ARRAY, r.Size) {
			return false
		}
		v.dimensions = C.int(len(r.Shape))
		for i, length := range r.Shape {
			v.shape[i] = C.int64_t(length)
		}
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&v.dtype)), C.DTYPE_SIZE-1), r.DType)
		raw.PreferHuge(data(v)) // as NumPy does
		r.Fill(data(v))
	}
	return true
}

func allocate(v *C.value, kind C.int, size int) bool {
	v.kind, v.data, v.size = kind, C.calloc(C.size_t(max(size, 1)), 1), C.int64_t(size)
	return v.data != nil
}
