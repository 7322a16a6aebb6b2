package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/brink/brink/internal/lanes"
)

const (
	barDelay = 300 * time.Millisecond // a quicker job needs no bar
	longJob  = 10 * time.Second       // worth a word about the faster build
)

// progress shows runs done and time left, on a terminal only.
type progress struct {
	out     io.Writer
	name    string
	unit    string // what is counted
	started time.Time
	drawn   time.Time

	terminal, advised bool
	display           *mpb.Progress
	bar               *mpb.Bar
}

func showProgress(out io.Writer, name string) *progress {
	file, ok := out.(*os.File)
	return &progress{out: out, name: name, unit: "runs", started: time.Now(), terminal: ok && term.IsTerminal(int(file.Fd()))}
}

// update is called by the runner, one call at a time.
func (p *progress) update(done, expected int) {
	now := time.Now()
	if now.Sub(p.started) < barDelay || now.Sub(p.drawn) < 50*time.Millisecond {
		return
	}
	p.drawn = now
	if p.terminal && p.bar == nil {
		p.start()
	}
	if p.bar != nil {
		p.bar.SetTotal(int64(expected), false)
		p.bar.SetCurrent(int64(done))
	}
	if !p.advised && lanes.Bits() == 0 && now.Sub(p.started) > longJob {
		p.advised = true
		fmt.Fprintln(p.out, `Note: this build has no vector kernels; "make install" gives one in which the built-in models run many times faster.`)
	}
}

func (p *progress) start() {
	p.display = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
	p.bar = p.display.AddBar(0,
		mpb.PrependDecorators(decor.Name(p.name+" ")),
		mpb.AppendDecorators(decor.CountersNoUnit("%d of %d "+p.unit+", "), decor.NewAverageETA(decor.ET_STYLE_GO, p.started, nil), decor.Name(" left")),
	)
	p.out = p.display // which prints lines above the bar
}

func (p *progress) close() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}
