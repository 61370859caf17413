package flymem_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flymem/flymem"

// layers lists packages from the top down. Each stands for the packages in its folder too, but "."
// for flymem alone. One that is not listed is a helper, whose imports count as its importer's.
var layers = []string{
	"bench", "cmd/flymem", "internal/cli", "python", "cluster", "server", "experiment", "pictures", "fill", "vecfile", ".",
	"internal/index", "internal/filter", "internal/store", "flyhash", "hopfield",
	"internal/kmeans", "internal/format", "internal/kernel",
}

// libraryModules is all that a program gets by importing flymem, flyhash or hopfield.
var libraryModules = []string{
	module, "github.com/edsrzf/mmap-go", "github.com/expr-lang/expr", "github.com/gofrs/flock",
	"golang.org/x/sync", "golang.org/x/sys", "gonum.org/v1/gonum",
}

// heavyStandard is what they must not get from the standard library.
var heavyStandard = []string{"net/http", "crypto/tls", "html/template", "image", "flag", "os/exec", "testing"}

type goPackage struct {
	ImportPath, Dir string
	Standard        bool
	Module          struct{ Path string }
	Deps            []string // direct or not
}

func runGo(t *testing.T, args ...string) *json.Decoder {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	return json.NewDecoder(bytes.NewReader(output))
}

// listPackages returns the module's packages and all that they import, by import path.
func listPackages(t *testing.T) map[string]goPackage {
	packages := map[string]goPackage{}
	for list := runGo(t, "list", "-deps", "-json=ImportPath,Dir,Standard,Module,Deps", "./..."); list.More(); {
		var p goPackage
		if err := list.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if p.Module.Path == module {
			must(os.ReadDir(p.Dir)) // so that a change there voids a cached result
		}
		packages[p.ImportPath] = p
	}
	return packages
}

// layerOf returns a package's place in layers, or -1.
func layerOf(importPath string) int {
	return slices.IndexFunc(layers, func(layer string) bool {
		return importPath == path.Join(module, layer) || strings.HasPrefix(importPath, module+"/"+layer+"/")
	})
}

func TestImportsPointDown(t *testing.T) {
	for name, p := range listPackages(t) {
		layer := layerOf(name)
		if layer < 0 && p.Module.Path == module && !strings.Contains(name, "/internal/") {
			t.Errorf("%s is public, and needs a place in layers", name)
		}
		for _, dep := range p.Deps {
			if above := layerOf(dep); above >= 0 && above < layer {
				t.Errorf("%s depends on %s, which is above it", name, dep)
			}
		}
	}
}

func TestLibrariesLinkLittle(t *testing.T) {
	packages := listPackages(t)
	for _, library := range []string{module, module + "/flyhash", module + "/hopfield"} {
		deps := packages[library].Deps
		if !slices.Contains(deps, module+"/internal/kernel") {
			t.Fatalf("the list of what %s links lacks the kernels: %v", library, deps)
		}
		for _, name := range deps {
			if dep := packages[name]; slices.Contains(heavyStandard, name) || !dep.Standard && !slices.Contains(libraryModules, dep.Module.Path) {
				t.Errorf("%s links %s", library, name)
			}
		}
	}
}

func TestGoInstallAcceptsTheModule(t *testing.T) {
	var directives struct{ Replace, Exclude []any }
	if err := runGo(t, "mod", "edit", "-json").Decode(&directives); err != nil {
		t.Fatal(err)
	}
	must(os.Stat("go.mod")) // so that a change to it voids a cached result
	if len(directives.Replace)+len(directives.Exclude) > 0 {
		t.Errorf("go install PATH@VERSION refuses a go.mod that has %+v", directives)
	}
}
