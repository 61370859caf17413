package experiment

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Options say where and how a reproduction runs.
type Options struct {
	// Data is the folder of public data sets. The default is the value of FLYMEM_DATA.
	Data string
	// Threads bounds the cores used. The default is all of them.
	Threads int
}

// Reproduction is an experiment from a paper.
type Reproduction struct {
	Name  string
	About string
	// Files are what it reads from the data folder.
	Files []DataFile

	run func(context.Context, Options) (*Report, error)
}

// DataFile is a public file that a reproduction reads.
type DataFile struct {
	Path  string // within the data folder, with forward slashes
	About string
}

var reproductions []Reproduction

// register is called by each reproduction's file, from init.
func register(r Reproduction) {
	reproductions = append(reproductions, r)
	slices.SortFunc(reproductions, func(a, b Reproduction) int { return cmp.Compare(a.Name, b.Name) })
}

// Reproductions returns all of them, in order of name.
func Reproductions() []Reproduction {
	all := slices.Clone(reproductions)
	for i := range all {
		all[i].Files = slices.Clone(all[i].Files)
	}
	return all
}

// Find returns the reproduction of that name, in either case.
func Find(name string) (Reproduction, error) {
	var names []string
	for _, r := range Reproductions() {
		if strings.EqualFold(r.Name, name) {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return Reproduction{}, fmt.Errorf("no reproduction is named %q; choose from %s", name, strings.Join(names, ", "))
}

// Run carries out the experiment. If data files are missing, the error names them all.
func (r Reproduction) Run(ctx context.Context, options Options) (*Report, error) {
	if r.run == nil {
		return nil, fmt.Errorf("reproduction %q did not come from Find or Reproductions", r.Name)
	}
	options.Data = cmp.Or(options.Data, os.Getenv("FLYMEM_DATA"))
	if err := r.checkFiles(options); err != nil {
		return nil, err
	}
	report, err := r.run(ctx, options)
	if err != nil {
		return nil, err
	}
	report.Name = r.Name
	return report, nil
}

func (r Reproduction) checkFiles(options Options) error {
	var missing []string
	for _, file := range r.Files {
		if _, err := os.Stat(options.path(file)); options.Data == "" || err != nil {
			missing = append(missing, fmt.Sprintf("%s (%s)", file.Path, file.About))
		}
	}
	switch list := strings.Join(missing, "; "); {
	case len(missing) == 0:
		return nil
	case options.Data == "":
		return fmt.Errorf("%s needs a data folder, named by --data or FLYMEM_DATA, that holds: %s", r.Name, list)
	default:
		return fmt.Errorf("%s needs these files in the folder %s: %s", r.Name, options.Data, list)
	}
}

func (o Options) path(file DataFile) string {
	return filepath.Join(o.Data, filepath.FromSlash(file.Path))
}
