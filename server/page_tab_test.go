//go:build browser

package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// tab is a page open in a Chromium of its own. Whatever goes wrong in it fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	url string
}

// openTab serves a handler on 127.0.0.1, and starts a browser that has yet to visit it.
func openTab(t *testing.T, handler http.Handler) *tab {
	t.Helper()
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw: %+v", event.ExceptionDetails.Exception)
		case *log.EventEntryAdded:
			if event.Entry.Source == log.EntrySourceSecurity {
				t.Errorf("the page broke its policy: %s", event.Entry.Text)
			}
		}
	}))
	t.Cleanup(stop)
	b := &tab{t, ctx, site.URL}
	b.do(chromedp.EmulateViewport(1280, 900))
	b.prefer("reduced-motion", "reduce")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// prefer sets one of the user's preferences, in place of any other.
func (b *tab) prefer(name, value string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-" + name, Value: value},
	}})
	if err != nil {
		b.t.Fatal(err)
	}
}

// visit loads the page afresh.
func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.url+path))
}

// evaluate returns the value of an expression, in which $ and $$ find the first and all elements for a selector.
func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalWithCommandLineAPI))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// await returns once a condition holds.
func (b *tab) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(time.Minute); !evaluate[bool](b, "Boolean(%s)", condition); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never %s, on a page that reads:\n%s", condition, evaluate[string](b, "document.body.innerText"))
		}
	}
}

// see waits until the page is at rest with some text showing in an element.
func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.await(`!$("[aria-busy]") && $(%[1]q)?.checkVisibility() && $(%[1]q).innerText.includes(%[2]q)`, selector, text)
}

// texts returns the text of each element for a selector.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `$$(%q).map((node) => node.textContent)`, selector)
}

// lit returns a canvas as rows of "#" for bright, "." for dark and "?" for unknown.
func (b *tab) lit(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `((c) => {
		const { data } = c.getContext("2d").getImageData(0, 0, c.width, c.height);
		return Array.from({ length: data.length / 4 }, (_, i) =>
			(data[4 * i + 3] === 0 ? "?" : data[4 * i] > 127 ? "#" : ".") + ((i + 1) %% c.width ? "" : "\n")).join("");
	})($(%q))`, selector)
}

func (b *tab) wantLit(selector, want string) {
	b.t.Helper()
	if got := b.lit(selector); got != want {
		b.t.Fatalf("%s shows\n%swant\n%s", selector, got, want)
	}
}

func (b *tab) countLit(selector, mark string) int {
	b.t.Helper()
	return strings.Count(b.lit(selector), mark)
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press types keys into an element, in place of any text that it holds.
func (b *tab) press(selector, keys string) {
	b.t.Helper()
	evaluate[bool](b, `$(%[1]q).focus(), $(%[1]q).select?.(), true`, selector)
	b.do(chromedp.KeyEvent(keys))
}

// stroke drags the mouse across an element, between two points given as shares of its width and height.
func (b *tab) stroke(selector string, fromX, fromY, toX, toY float64) {
	b.t.Helper()
	box := evaluate[struct{ X, Y, Width, Height float64 }](b,
		`((r) => ({ X: r.x, Y: r.y, Width: r.width, Height: r.height }))($(%q).getBoundingClientRect())`, selector)
	b.do(chromedp.DragAndDropXY(box.X+fromX*box.Width, box.Y+fromY*box.Height, box.X+toX*box.Width, box.Y+toY*box.Height, 2))
}
