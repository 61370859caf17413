package cluster

import (
	"math"
	"time"
)

// A param is a filter's constant. One field is set, or none for nil.
type param struct {
	Text  *[]byte   `json:"text,omitempty"`
	Bool  *bool     `json:"bool,omitempty"`
	Int   *int64    `json:"int,omitempty"`
	Float *uint64   `json:"float,omitempty"`
	Time  *[2]int64 `json:"time,omitempty"` // Unix seconds and nanoseconds
	List  *[]param  `json:"list,omitempty"`
}

func toParam(constant any) (p param) {
	switch v := constant.(type) {
	case string:
		p.Text = new([]byte(v))
	case bool:
		p.Bool = &v
	case int64:
		p.Int = &v
	case float64:
		p.Float = new(math.Float64bits(v))
	case time.Time:
		p.Time = &[2]int64{v.Unix(), int64(v.Nanosecond())}
	case []any:
		p.List = new(make([]param, len(v)))
		for i, item := range v {
			(*p.List)[i] = toParam(item)
		}
	}
	return p
}

func (p param) value() any {
	switch {
	case p.Text != nil:
		return string(*p.Text)
	case p.Bool != nil:
		return *p.Bool
	case p.Int != nil:
		return *p.Int
	case p.Float != nil:
		return math.Float64frombits(*p.Float)
	case p.Time != nil:
		return time.Unix(p.Time[0], p.Time[1])
	case p.List != nil:
		list := make([]any, len(*p.List))
		for i, item := range *p.List {
			list[i] = item.value()
		}
		return list
	}
	return nil
}
