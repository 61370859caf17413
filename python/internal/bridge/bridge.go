// Package bridge holds the operations that the Python package calls, in plain Go.
//
// A call is a list: the name of an operation, and then its arguments. Each is nil, an int, a
// float64, a string, a [Buffer] or the Value of an [Object]. Each result is nil, an int, a float64,
// a string, an [Array] or an Object. What has more structure, such as options and metadata, goes
// as a string of JSON.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/flymem/flymem/internal/store"
)

// Object is a Go value that Python holds on to.
type Object struct{ Value any }

// Release ends an object that Python has dropped.
func (o Object) Release() {
	if closer, ok := o.Value.(io.Closer); ok {
		_ = closer.Close() // there is no one left to tell, and what was put is on disk
	}
}

// An operation takes its arguments from the call, in order.
type operation func(c *call) ([]any, error)

var operations = map[string]operation{}

func register(more map[string]operation) { maps.Copy(operations, more) }

type call struct {
	ctx  context.Context
	args []any       // those not yet taken
	view *store.View // if not nil, the results are read from it
}

// badArgument is what taking an argument panics with.
type badArgument struct{ error }

// refuse ends the call if an argument is at fault.
func refuse(err error) {
	if err != nil {
		panic(badArgument{err})
	}
}

// Call runs an operation, and passes its results to deliver. An Array can be filled only until that
// returns. Call keeps no Buffer.
func Call(ctx context.Context, args []any, deliver func(results []any) error) (err error) {
	c := &call{ctx: ctx, args: args}
	defer func() {
		if c.view != nil {
			c.view.Release()
		}
		switch cause := recover().(type) {
		case nil:
		case badArgument:
			err = cause
		default:
			err = fmt.Errorf("%w: %v", errInternal, cause)
		}
	}()
	results, err := operations[next[string](c)](c)
	if err != nil {
		return err
	}
	return deliver(results)
}

// optional takes the next argument, and reports whether it is other than nil.
func optional[T any](c *call) (T, bool) {
	arg := c.args[0]
	c.args = c.args[1:]
	value, ok := arg.(T)
	if !ok && arg != nil {
		refuse(fmt.Errorf("got a %T in place of a %T", arg, value))
	}
	return value, ok
}

// next takes the next argument, with the zero value for nil.
func next[T any](c *call) T {
	value, _ := optional[T](c)
	return value
}

func (c *call) flag() bool { return next[int](c) != 0 }

func (c *call) path() string { return string(next[Buffer](c).Data) }

// decoded takes an argument of JSON, with the zero value for nil.
func decoded[T any](c *call) (value T) {
	if text, ok := optional[string](c); ok {
		return fromJSON[T](text)
	}
	return value
}

func fromJSON[T any](text string) (value T) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&value)
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s: got %s, want %s", strings.ToLower(bad.Field), bad.Value, bad.Type.Kind())
	}
	refuse(err)
	return value
}

func asJSON(value any, err error) ([]any, error) {
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(value)
	return []any{string(text)}, err
}

func asObject[T any](value T, err error) ([]any, error) {
	if err != nil {
		return nil, err
	}
	return []any{Object{value}}, nil
}

func init() {
	register(map[string]operation{"save": func(c *call) ([]any, error) {
		return nil, next[interface{ Save(string) error }](c).Save(c.path())
	}})
}
