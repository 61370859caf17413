package pictures_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/flymem/flymem"
	"github.com/flymem/flymem/pictures"
)

func Example() {
	folder, err := os.MkdirTemp("", "photos")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	save(filepath.Join(folder, "beach.jpg"), scene(1, 320, 0))
	save(filepath.Join(folder, "beach small.jpg"), scene(1, 160, 0))
	save(filepath.Join(folder, "hills.jpg"), scene(2, 320, 0))

	ctx := context.Background()
	memory, err := flymem.New(flymem.Options{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := pictures.Add(ctx, memory, []string{folder}, pictures.AddOptions{})
	if err != nil {
		log.Fatal(err)
	}
	groups, _, err := pictures.Dupes(ctx, memory, flymem.DupesOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Added, "pictures")
	for _, g := range groups {
		fmt.Println(filepath.Base(g.Dupes[0].ID), "is a copy of", filepath.Base(g.Keep))
	}
	// Output:
	// 3 pictures
	// beach small.jpg is a copy of beach.jpg
}
