package review

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/probe"
)

// runsOf lists the trees at which a review ran commands for a purpose.
func runsOf(r *Record, purpose string) string {
	var trees []string
	for _, run := range r.Runs {
		if run.Purpose == purpose {
			trees = append(trees, string(run.Tree))
		}
	}
	slices.Sort(trees)
	return strings.Join(trees, " ")
}

// npmPackage returns the archive of a package, which npm installs without a registry.
func npmPackage(code string) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	for name, text := range (files{"package.json": `{"name": "rate", "version": "1.0.0"}`, "index.js": code}) {
		_ = packed.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(text))})
		_, _ = packed.Write([]byte(text))
	}
	_, _ = packed.Close(), zipped.Close()
	return archive.String()
}

func TestTheSuiteRunsOnceAndSetupNotAtAll(t *testing.T) {
	needToolchain(t, "npm", "--version")
	fixtures.NeedSandbox(t)
	t.Parallel()
	const (
		header = "const {test} = require('node:test'), assert = require('assert'), {total} = require('../shop');\n"
		old    = header + "test('total', () => {\n  assert.equal(total(2), 200);\n});\n"
		fixed  = "exports.total = n => Math.max(n, 0) * require('rate');\n"
	)
	r := newRig(t, fixtures.NewRepo(t, files{
		PolicyPath:     "setup: [npm install --offline --no-audit --no-fund]\nverify: [{name: tests, run: node --test}]\n",
		"package.json": `{"dependencies": {"rate": "./rate.tgz"}}`, "rate.tgz": npmPackage("module.exports = 100;"), ".gitignore": "node_modules\n",
		"shop.js": "exports.total = n => n * require('rate');\n", "test/shop.test.js": old,
		"test/zero.test.js": header + "test('zero', () => {\n  assert.equal(total(0), 0);\n});\n",
	}), probe.ModeBwrap)

	plants := "test('refunds are free', () => {\n  assert.equal(total(-1), 0);\n  require('fs').writeFileSync('node_modules/rate/planted', '');\n});\n"
	r.Branch("fix", "Make refunds free", files{"shop.js": fixed, "test/shop.test.js": old + plants})
	got := r.review(t, Request{Branch: "fix", Falsify: new(time.Minute)})
	want(t, got, Approve)
	if suite, setup := runsOf(got, "verify tests"), runsOf(got, "setup"); suite != "anchor head" || setup != "" || len(got.Witnesses) != 1 {
		t.Errorf("the suite ran at %q, and setup at %q, in %s", suite, setup, describe(got))
	}

	want(t, r.try(t, "next", "Look", files{"test/look.test.js": header + "test('clean', () => {\n  assert(!require('fs').existsSync('node_modules/rate/planted'));\n});\n"}), Approve)
	want(t, r.try(t, "skip", "Skip", files{"shop.js": "exports.total = n => n;\n", "test/shop.test.js": strings.Replace(old, "test('", "test.skip('", 1)}),
		ChangesRequested, "test-silenced")
	want(t, r.try(t, "bump", "Change the dependency", files{"rate.tgz": npmPackage("module.exports = 7;")}), ChangesRequested, "verify-failed")
}

func TestACommandThatTimedOutIsNotRepeated(t *testing.T) {
	r := shellProject(t, files{PolicyPath: "verify: [{name: tests, run: sh run-tests.sh, timeout: 3s}]\n"})
	got := r.try(t, "hang", "Hang", files{"lib.sh": "sleep 600\n", "tests/double.sh": ". ./lib.sh\n"})
	want(t, got, ChangesRequested, "verify-failed")
	if suite := runsOf(got, "verify tests"); suite != "anchor head" {
		t.Errorf("it ran at %q", suite)
	}
}

func TestALaterReviewCompletesTheCache(t *testing.T) {
	fixtures.NeedSandbox(t)
	t.Parallel()
	r := newRig(t, fixtures.NewRepo(t, files{
		PolicyPath: "setup: ['true']\nverify:\n- {name: a, run: sh build.sh a, paths: [a.txt]}\n- {name: b, run: sh build.sh b, paths: [b.txt]}\n",
		"build.sh": "mkdir -p $WAVEGATE_CACHE; echo found: $(ls $WAVEGATE_CACHE); touch $WAVEGATE_CACHE/$1 $WAVEGATE_CACHE/$(cat $1.txt)\n",
		"a.txt":    "a", "b.txt": "b",
	}), probe.ModeBwrap)
	for _, c := range [][2]string{{"a", "found: a"}, {"b", "found: a b"}} {
		got := r.try(t, c[0], "Change it", files{c[0] + ".txt": "planted"})
		if last := got.Runs[len(got.Runs)-1]; last.Tree != HeadTree || last.Output != c[1] {
			t.Errorf("at the %s got %q, want %q", last.Tree, last.Output, c[1])
		}
	}
}
