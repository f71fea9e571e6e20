package term

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"wavegate/review"
)

// Progress shows what is running, and erases itself when stopped. It shows nothing unless its
// output is a terminal.
type Progress struct {
	printer *Printer
	stop    chan struct{}
	stopped sync.WaitGroup

	mu      sync.Mutex
	running []task
	ended   []string // the last few
	drawn   int
}

type task struct {
	name    string
	started time.Time
}

// StartProgress starts drawing on out. The caller must Stop it.
func StartProgress(out io.Writer) *Progress {
	p := &Progress{printer: New(out), stop: make(chan struct{})}
	if p.printer.width == 0 {
		return p
	}
	p.stopped.Go(func() {
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for frame := 0; ; frame++ {
			select {
			case <-p.stop:
				p.Above(func() {})
				return
			case <-ticker.C:
				p.draw(frame)
			}
		}
	})
	return p
}

// Report takes note of work that has started or ended.
func (p *Progress) Report(activity review.Activity) {
	const remembered = 4
	p.mu.Lock()
	defer p.mu.Unlock()
	if activity.Result == "" {
		p.running = append(p.running, task{activity.Name, time.Now()})
	} else if i := slices.IndexFunc(p.running, func(t task) bool { return t.name == activity.Name }); i >= 0 {
		p.running = slices.Delete(p.running, i, i+1)
		p.ended = append(p.ended[max(len(p.ended)-remembered+1, 0):], activity.Name+": "+activity.Result)
	}
}

// Above erases the display, and calls write to print lasting lines in its place.
func (p *Progress) Above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replace(nil)
	p.ended = nil
	write()
}

// Stop ends the drawing, and erases the display.
func (p *Progress) Stop() {
	close(p.stop)
	p.stopped.Wait()
}

func (p *Progress) draw(frame int) {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	// Truncate long lines. One that wrapped would throw off the count of lines to erase.
	fit := func(text string) string {
		runes := []rune(strings.Join(strings.Fields(Clean(text)), " "))
		return string(runes[:min(len(runes), p.printer.width-4)])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	for _, text := range p.ended {
		lines = append(lines, "  "+p.printer.paint(Faint, fit(text)))
	}
	for _, t := range p.running {
		lines = append(lines,
			fmt.Sprintf("%c %s", spinner[frame%len(spinner)],
				fit(fmt.Sprintf("%ds %s", int(time.Since(t.started).Seconds()), t.name))))
	}
	p.replace(lines)
}

// replace erases the lines that were last drawn, and draws new ones.
func (p *Progress) replace(lines []string) {
	text := ""
	if p.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J", p.drawn)
	}
	for _, line := range lines {
		text += line + "\n"
	}
	p.drawn = len(lines)
	_, _ = io.WriteString(p.printer.out, text)
}
