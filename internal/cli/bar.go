package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	// barDelay keeps the bar from flashing up during quick work.
	barDelay = 300 * time.Millisecond
	// maxStageWidth keeps it within 80 columns, since a line that wraps cannot be redrawn.
	maxStageWidth = 34
)

// bar shows the current stage of long work on a terminal, and leaves no trace of itself.
// Failing to draw it is no reason to fail the work, so errors are dropped.
type bar struct {
	mu      sync.Mutex
	out     io.Writer // nil if nothing is to be shown
	current *progressbar.ProgressBar
}

func newBar(stderr io.Writer) *bar {
	if !isTerminal(stderr) {
		return &bar{}
	}
	return &bar{out: lateWriter{stderr, time.Now().Add(barDelay)}}
}

// isTerminal reports whether w is a terminal that can do more than print lines.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// report is a progress.Func.
func (b *bar) report(stage string, done, total int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.out == nil || total <= 0 {
		return
	}
	if done == 0 || b.current == nil {
		b.erase()
		b.current = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(b.out),
			progressbar.OptionSetDescription(fmt.Sprintf("%.*s", maxStageWidth, appendVisible(nil, stage))),
			progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = b.current.Set(done)
}

// clear makes way for other output. The next report draws the bar again.
func (b *bar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
}

// stop clears the bar for good.
func (b *bar) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.out, b.current = nil, nil
}

func (b *bar) erase() {
	if b.current != nil {
		_ = b.current.Clear()
	}
}

// lateWriter drops what is written before a time. A bar that is made when its stage begins, and
// only hidden, can tell the time left as soon as it shows.
type lateWriter struct {
	out  io.Writer
	from time.Time
}

func (w lateWriter) Write(p []byte) (int, error) {
	if time.Now().Before(w.from) {
		return len(p), nil
	}
	return w.out.Write(p)
}
