package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const smallMark0 = " mark0 --set firms=100 --steps 400 "

// reportCommands make one report of each kind.
var reportCommands = []string{
	"simulate" + smallMark0 + "--seeds 2",
	"sloppy" + smallMark0 + "--loss path --seeds 3 --vary R,c_0,eta_0",
	"explore" + smallMark0 + "--budget 70",
	"explore" + smallMark0 + "--method walk --seeds 2 --vary theta,rho_star --walk-steps 2",
	"explore testdata/markup.csv",
	"analyse epidemic --set nodes=500 --steps 200 --vary lambda --budget 400",
	"solve gali2 --outputs y,pi",
	"sloppy gali3",
	"sloppy gali2 gali8",
	"continue epidemic-mf --param lambda",
	"continue epidemic --param lambda --seeds 1 --budget 1200",
	"escape epidemic --set nodes=1000 --param lambda --at 0.28,0.3 --seeds 40",
	"escape epidemic --set nodes=500 --set lambda=0.24 --method flux --seeds 20",
	"tip epidemic --range lambda=0.1:0.4 --at 0.295 --budget 40 --form polynomial",
	"learn trader --param g --range g=35:48 --set agents=10000 --budget 20",
	"sloppy" + smallMark0 + "--seeds 4 --vary R,y_0 --reduce",
	"map" + smallMark0 + "--axes theta,rho_star --budget 60 --stiff 1",
}

// inspectPage returns what is wrong with a report, as a reader would meet it.
const inspectPage = `(async () => {
	const faults = [];
	if (window.injected) faults.push("a name was run as a script");
	if (!document.querySelector("header .answer p")?.textContent) faults.push("it does not lead with an answer");
	const figures = [...document.querySelectorAll("figure")];
	if (figures.length === 0) faults.push("it has no figure");
	let saved;
	URL.createObjectURL = (blob) => { saved = blob; return "#"; };
	HTMLAnchorElement.prototype.click = () => {};
	for (const figure of figures) {
		const title = figure.querySelector("h3")?.textContent;
		const svg = figure.querySelector(".chart svg");
		if (!svg || /NaN/.test(svg.innerHTML)) { faults.push(title + " is not drawn whole"); continue; }
		saved = null;
		figure.querySelector("button").click();
		const file = new DOMParser().parseFromString(await saved.text(), "image/svg+xml");
		if (file.querySelector("parsererror") || file.documentElement.localName !== "svg") faults.push(title + " does not download as SVG");

		const mark = svg.querySelector("g[aria-label=dot] circle") ?? svg.querySelector("g[aria-label=rect] rect, g[aria-label=line] path");
		if (!mark) continue;
		const box = mark.getBoundingClientRect();
		const at = mark.localName === "path" ? mark.getPointAtLength(0).matrixTransform(mark.getScreenCTM()) : { x: box.x + box.width / 2, y: box.y + box.height / 2 };
		svg.dispatchEvent(new PointerEvent("pointermove", { clientX: at.x, clientY: at.y, pointerType: "mouse" }));
		await new Promise(requestAnimationFrame);
		if (!/\d/.test(svg.querySelector("g[aria-label=tip]").textContent)) faults.push(title + " shows no value on hover");
		if (!(svg.value?.opens >= 0) && !/click/.test(figure.querySelector("figcaption")?.textContent)) continue;
		svg.dispatchEvent(new MouseEvent("click", { bubbles: true }));
		if (!figure.querySelector(".detail svg g[aria-label=line] path")) faults.push(title + " shows no series on a click");
	}
	if (document.documentElement.scrollWidth > innerWidth) faults.push("it is wider than the window");
	return faults;
})()`

func openBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium refuses to run as root otherwise
	}
	ctx, stopBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return ctx
}

func TestReportsWorkOfflineInABrowser(t *testing.T) {
	ctx := openBrowser(t)
	var mu sync.Mutex
	var events []string
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			events = append(events, "request: "+e.Request.URL)
		case *runtime.EventExceptionThrown:
			events = append(events, "exception: "+e.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			events = append(events, "console: "+string(e.Args[0].Value))
		case *log.EventEntryAdded:
			events = append(events, "log: "+e.Entry.Text)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, command := range reportCommands {
		dir := t.TempDir()
		args := append(strings.Fields(command), "--out", dir, "--no-cache")
		if out, err := exec.Command("brink", args...).CombinedOutput(); err != nil {
			t.Fatalf("brink %s: %v\n%s", command, err, out)
		}
		page := "file://" + filepath.ToSlash(filepath.Join(dir, reportFile))
		if err := chromedp.Do(ctx, chromedp.EmulateViewport([]int64{1200, 400}[i%2], 800), chromedp.Navigate(page)); err != nil {
			t.Fatal(err)
		}
		faults, err := chromedp.Run(ctx, chromedp.Evaluate[[]string](inspectPage, chromedp.EvalAwaitPromise))
		mu.Lock()
		// Seeing the page's own request shows that any other would have been seen.
		if err != nil || len(faults) > 0 || len(events) != 1 || events[0] != "request: "+page {
			t.Errorf("brink %s: %v\nfaults: %q\nevents: %q", command, err, faults, events)
		}
		events = nil
		mu.Unlock()
	}
}
