package cli

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flymem/flymem"
)

var long = flag.Bool("long", false, "kill flymem add 100 times")

// killedAdd runs add, and kills it after a delay unless it has ended. It returns how long add ran.
func killedAdd(t *testing.T, store string, rows []byte, delay time.Duration) (acknowledged, killed bool, took time.Duration) {
	add, stderr := process(t, rows, "add", store, "-")
	stdout, start := new(strings.Builder), time.Now()
	add.Stdout = stdout
	if err := add.Start(); err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(delay, func() { _ = add.Process.Kill() }) // it may have just ended
	err := add.Wait()
	if stderr.Len() > 0 || timer.Stop() && err != nil {
		t.Fatalf("add ended with %v and %q", err, stderr)
	}
	return stdout.Len() > 0, err != nil, time.Since(start)
}

// inspect requires a store that passes Check, and returns the first value of each record.
func inspect(t *testing.T, store string) (values []float32) {
	must(flymem.Check(t.Context(), store))
	memory := must(flymem.Open(store, flymem.Options{ReadOnly: true}))
	for record, err := range memory.Records(t.Context(), flymem.RecordsOptions{}) {
		if err != nil || record.ID != strconv.Itoa(len(values)) {
			t.Fatalf("record %d is %q, with error %v", len(values), record.ID, err)
		}
		values = append(values, record.Vector[0])
	}
	must(0, memory.Close())
	return values
}

func TestKilledAddLandsWholeOrNotAtAll(t *testing.T) {
	rounds, random := 1, rand.New(rand.NewPCG(1, 2))
	if *long {
		rounds = 20
	}
	outcomes := map[string]int{}
	for range rounds {
		store := filepath.Join(t.TempDir(), "s")
		// These go to the log, fill the log, and stream to a segment.
		var files [3][]byte
		var values [3][]float32
		var took [3]time.Duration
		var held []float32
		for i, size := range []string{"3x64", "2200x64", "5000x64"} {
			files[i] = must(npyFile(size))
			_, _, took[i] = killedAdd(t, store, files[i], time.Hour)
			now := inspect(t, store)
			values[i], held = now[len(held):], now
		}
		for kills := 0; kills < 5; {
			i := random.IntN(3)
			acknowledged, killed, _ := killedAdd(t, store, files[i], time.Duration((0.1+1.2*random.Float64())*float64(took[i])))
			now := inspect(t, store)
			landed := slices.Equal(now, slices.Concat(held, values[i]))
			if !landed && (acknowledged || !slices.Equal(now, held)) {
				t.Fatalf("%d records after adding %d to %d; acknowledged: %v", len(now), len(values[i]), len(held), acknowledged)
			}
			if held = now; killed {
				kills++
				outcomes[fmt.Sprint("landed: ", landed)]++
			} else {
				took[i] = took[i] * 9 / 10
			}
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%d kills, %s", outcomes[outcome], outcome)
	}
}

func TestWriterInAnotherProcess(t *testing.T) {
	store, rows := filepath.Join(t.TempDir(), "s"), must(npyFile("6000x64"))
	segments := func() int { return len(must(filepath.Glob(filepath.Join(store, "*.seg")))) }
	add, _ := process(t, nil, "add", store, "-")
	add.Stdin = nil
	stdin := must(add.StdinPipe())
	must(0, add.Start())
	endless := must(npyFile("40000x64"))
	must(stdin.Write(endless[:len(endless)-1]))
	for segments() == 0 {
		time.Sleep(time.Millisecond)
	}

	second, stderr := process(t, rows, "add", store, "-")
	if err := second.Run(); err == nil || !strings.Contains(stderr.String(), flymem.ErrInUse.Error()) {
		t.Errorf("a second writer ended with %v and %q", err, stderr)
	}
	reader := must(flymem.Open(store, flymem.Options{ReadOnly: true}))
	defer func() { must(0, reader.Close()) }()

	// The kill frees the lock, and the next writer removes the half-written segment.
	must(0, add.Process.Kill())
	_ = add.Wait() // it was killed
	killedAdd(t, store, must(npyFile("3x64")), time.Hour)
	if segments() > 0 {
		t.Errorf("the store holds %v", must(os.ReadDir(store)))
	}
	for must(reader.Info()).Count != 3 {
		time.Sleep(time.Millisecond)
	}
}
