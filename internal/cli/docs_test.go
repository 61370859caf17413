package cli

// The examples in README.md and docs/*.md run as tests. Each page has a folder of its own, in which
// its fenced blocks are taken from the top:
//
//	```csv file=points.csv   A block with file=NAME is written to that file.
//	```sh                    Is run, and must succeed, if each line is a pipeline that calls flymem.
//	```console               Each line after "$ " is run, and must print the lines below it, on either
//	                         stream. There, "..." stands for any text. A command must fail if, and only
//	                         if, it shows a last line that starts with "flymem: " and is no "leaves out".
//	```go                    In README.md and go.md, is run as the body of main, with ctx set. It must
//	                         print what the comments after its fmt.Println calls say.
//	```sh needs=data         A block with needs=ANYTHING is not run: it needs outside data, say, or
//	                         takes long.
//
// Every folder starts with vectors.npy (200 random rows of 16 values), queries.npy (the first 3 of
// them) and cues.npy (those, with their last 4 values unknown). A page can ask for more, in any
// format that flymem writes, with a line such as:
//
//	<!-- fixture: photos/a.png 1x64 -->   one random row of 64 values from 0 to 255

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem/vecfile"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)([^\n]*)\n(.*?)^```$")
	fixtureLine = regexp.MustCompile(`<!-- fixture: (\S+ \d+x\d+) -->`)
	callsFlymem = regexp.MustCompile(`^\s*(#.*)?$|(^|\| *)(\w+=\S+ )*flymem `)
	printedText = regexp.MustCompile(`(?m)^\s*fmt\.Println\(.*\) +// (.*)$`)
)

func TestExamplesInTheDocs(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need a shell")
	}
	pages := append(must(filepath.Glob(repository+"/docs/*.md")), repository+"/README.md")
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			runGo := filepath.Base(page) == "README.md" || filepath.Base(page) == "go.md"
			runPage(t, strings.ReplaceAll(string(must(os.ReadFile(page))), "\r\n", "\n"), runGo)
		})
	}
}

func runPage(t *testing.T, page string, runGo bool) {
	dir := t.TempDir()
	writeFixture(t, filepath.Join(dir, "vectors.npy"), 200, 16, 0)
	writeFixture(t, filepath.Join(dir, "queries.npy"), 3, 16, 0)
	writeFixture(t, filepath.Join(dir, "cues.npy"), 3, 16, 4)
	for _, match := range fixtureLine.FindAllStringSubmatch(page, -1) {
		var name string
		var rows, dim int
		must(fmt.Sscanf(match[1], "%s %dx%d", &name, &rows, &dim))
		writeFixture(t, filepath.Join(dir, name), rows, dim, 0)
	}
	for _, match := range fencedBlock.FindAllStringSubmatch(page, -1) {
		language, mark, body := match[1], strings.TrimSpace(match[2]), match[3]
		switch name, isFile := strings.CutPrefix(mark, "file="); {
		case isFile:
			succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(body), 0o600))
		case strings.HasPrefix(mark, "needs="):
		case language == "sh":
			runCommands(t, dir, body)
		case language == "console":
			runSession(t, dir, body)
		case language == "go" && runGo:
			runProgram(t, dir, body)
		}
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeFixture gives every npy file the same first rows, and any other file rows of its own.
func writeFixture(t *testing.T, path string, rows, dim, unknown int) {
	var seed [32]byte
	if filepath.Ext(path) != ".npy" {
		copy(seed[:], filepath.Base(path))
	}
	random := rand.New(rand.NewChaCha8(seed))
	succeed(t, os.MkdirAll(filepath.Dir(path), 0o700))
	_, err := vecfile.WriteFile(t.Context(), path, vecfile.WriteOptions{}, func(w *vecfile.Writer) (err error) {
		for i := 0; i < rows && err == nil; i++ {
			vector := make([]float32, dim)
			for j := range vector {
				if vector[j] = float32(random.IntN(256)); j >= dim-unknown {
					vector[j] = float32(math.NaN())
				}
			}
			err = w.Write(vecfile.Record{ID: fmt.Sprint(i), Vector: vector})
		}
		return err
	})
	succeed(t, err)
}

func shell(t *testing.T, dir, line string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", line)
	command.Dir, command.Env, command.WaitDelay = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0"), time.Second
	output, err := command.CombinedOutput()
	return string(output), err
}

func runCommands(t *testing.T, dir, block string) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(block), "\\\n", ""), "\n")
	for _, line := range lines {
		if !callsFlymem.MatchString(line) {
			return
		}
	}
	for _, line := range lines {
		if output, err := shell(t, dir, line); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
	}
}

func runSession(t *testing.T, dir, block string) {
	for _, step := range strings.Split("\n"+strings.ReplaceAll(block, "\\\n", ""), "\n$ ")[1:] {
		line, want, _ := strings.Cut(step, "\n")
		want = strings.TrimSpace(want)
		last := want[strings.LastIndex(want, "\n")+1:]
		fails := strings.HasPrefix(last, "flymem: ") && !strings.Contains(last, "leaves out")
		pattern := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, `.*`) + `$`)
		if got, err := shell(t, dir, line); (err != nil) != fails || !pattern.MatchString(strings.TrimSpace(got)) {
			t.Errorf("$ %s\nended with %v, and printed\n%s\nbut the page shows\n%s", line, err, got, want)
		}
	}
}

func runProgram(t *testing.T, dir, body string) {
	source := "package main\nimport (\n\"context\"\n"
	for _, path := range []string{"fmt", "log", "math", "github.com/flymem/flymem", "github.com/flymem/flymem/vecfile"} {
		if strings.Contains(body, filepath.Base(path)+".") {
			source += fmt.Sprintf("%q\n", path)
		}
	}
	body = regexp.MustCompile(`(?m)^.*\berr :?= .*\)( *//.*)?$`).ReplaceAllString(body, "$0\nif err != nil { panic(err) }")
	source += ")\nvar ctx = context.Background()\nfunc main() {\n" + body + "_ = err\n}\n"
	main := filepath.Join(dir, "main.go")
	succeed(t, os.WriteFile(main, []byte(source), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", filepath.Join(dir, "example.exe"), main)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, output, source)
	}
	var want string
	for _, match := range printedText.FindAllStringSubmatch(body, -1) {
		want += match[1] + "\n"
	}
	if got, err := shell(t, dir, "./example.exe"); err != nil || got != want {
		t.Errorf("the Go example ended with %v, and printed\n%sbut its comments say\n%s", err, got, want)
	}
}
