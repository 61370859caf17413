package vecfile_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/flymem/flymem/vecfile"
)

func Example() {
	table := strings.NewReader("id;weight;sugar;colour\napple;180;10,4;red\nlemon;100;;yellow\n")
	reader, err := vecfile.NewReader("fruit.csv", table, vecfile.Options{}) // vecfile.Open takes a path
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	fmt.Println(reader.Layout().Columns)
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(record.ID, record.Vector, record.Meta)
	}
	// Output:
	// [weight sugar]
	// apple [180 10.4] map[colour:red]
	// lemon [100 NaN] map[colour:yellow]
}
