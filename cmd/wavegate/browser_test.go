package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"wavegate/fixtures"
)

var screenshots = flag.String("screenshots", "", "a folder in which the browser tests leave pictures of the pages")

// browser is a real Chromium that can reach nothing but the loopback. A script's error, and whatever the
// content security policy refuses, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	program := cmp.Or(os.Getenv("CHROMIUM"), "chromium")
	fixtures.Need(t, program, "--version")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(exec.LookPath(program))), chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true))
	ctx, stop := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && message.Source != "network" { // a page's own status may be a 401
				t.Errorf("the browser complains: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		stop()
		watching.Wait()
	})
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1200, 800))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) eval(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// text returns what is shown in all that a selector finds.
func (b *browser) text(selector string) string {
	return b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText ?? e.textContent).join("|")`, selector))
}

// press tabs to the link or button that has the text, presses Enter, and waits for the next page.
func (b *browser) press(text string) {
	b.t.Helper()
	for tabs := 0; b.eval(fmt.Sprintf(`document.activeElement.matches("a, button") && document.activeElement.textContent.includes(%q)`, text)) != "true"; tabs++ {
		b.do(chromedp.KeyEvent("\t"))
		if tabs > 200 {
			b.t.Fatalf("the keyboard doesn't reach %q in:\n%s", text, b.text("body"))
		}
	}
	if _, err := chromedp.RunResponse(b.ctx, chromedp.KeyEvent("\r")); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) await(selector, text string) {
	b.t.Helper()
	eventually(b.t, selector+" shows "+text, func() bool { return strings.Contains(b.text(selector), text) })
}

// lowContrast finds text that is harder to read than WCAG's level AA allows.
const lowContrast = `(() => {
	const light = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = (e) => getComputedStyle(e).backgroundColor.startsWith("rgba") ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
	return [...document.querySelectorAll("body :not(svg *)")].filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim())).filter(e => {
		const ratio = light(getComputedStyle(e).color) / light(behind(e));
		return Math.max(ratio, 1 / ratio) < 4.5;
	}).map(e => e.outerHTML.slice(0, 80));
})()`

// inspect sees that the page can be read in both schemes, and fits a phone.
func (b *browser) inspect(name string) {
	b.t.Helper()
	backgrounds := map[string]bool{}
	for _, view := range []struct {
		scheme string
		width  int64
	}{{"dark", 1200}, {"light", 360}, {"light", 1200}} {
		b.do(chromedp.EmulateViewport(view.width, 800))
		must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}}))
		what := fmt.Sprint(name, "-", view.scheme, "-", view.width)
		equal(b.t, what+" scrolls sideways", b.eval("document.documentElement.scrollWidth > innerWidth"), "false")
		equal(b.t, what+" is hard to read in", b.eval(lowContrast), "")
		backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))
			overwrite(filepath.Join(*screenshots, what+".png"), string(picture))
		}
	}
	equal(b.t, "backgrounds", len(backgrounds), 2)
}
