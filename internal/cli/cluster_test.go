package cli

import (
	"bytes"
	"context"
	"encoding/pem"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	natsd "github.com/nats-io/nats-server/v2/server"
)

// runIn runs a command line in this process, with name in place of STORE.
func runIn(ctx context.Context, name, line string) (output string, status int) {
	var out bytes.Buffer
	a := &app{stdin: strings.NewReader(""), stdout: &out, stderr: &out}
	status = a.execute(ctx, strings.Fields(strings.ReplaceAll(line, "STORE", name)))
	return out.String(), status
}

// startSecureNATS returns the HOST:PORT of a server that needs TLS and a password, which it puts in the environment.
func startSecureNATS(t *testing.T) string {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	succeed(t, os.WriteFile("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	t.Setenv("NATS_CA", "ca.pem")
	t.Setenv("NATS_USER", "zoe")
	t.Setenv("NATS_PASSWORD", "secret")
	return startNATS(t, &natsd.Options{Username: "zoe", Password: "secret", TLSConfig: web.TLS, TLSTimeout: 30})
}

// startNATS returns the HOST:PORT of a server on loopback, with JetStream.
func startNATS(t *testing.T, options *natsd.Options) string {
	options.Host, options.Port, options.NoSigs = "127.0.0.1", natsd.RANDOM_PORT, true
	options.JetStream, options.StoreDir, options.AuthTimeout = true, t.TempDir(), 30
	server := must(natsd.NewServer(options))
	server.Start()
	t.Cleanup(func() { server.Shutdown(); server.WaitForShutdown() })
	if !server.ReadyForConnections(30e9) {
		t.Fatal("NATS did not start")
	}
	return server.Addr().String()
}

// startCollection makes a collection of two shards, and returns once they have workers.
func startCollection(t *testing.T, address string) {
	if output, status := runIn(t.Context(), address, "cluster create STORE --shards 2 --replicas 1"); status != 0 {
		t.Fatal(output)
	}
	for shard := range 2 {
		dir, ended := t.TempDir(), make(chan struct{})
		t.Cleanup(func() { <-ended })
		go func() {
			defer close(ended)
			a := &app{stdout: new(bytes.Buffer), stderr: t.Output()}
			if a.execute(t.Context(), []string{"cluster", "worker", address, dir, "--shard", strconv.Itoa(shard)}) != 0 {
				t.Error("a worker failed")
			}
		}()
	}
	var output string
	for tries, status := 0, 1; status != 0; tries++ {
		if output, status = runIn(t.Context(), address, "cluster status STORE"); tries > 10 {
			t.Fatal(output)
		}
	}
}

func writeWaves(t *testing.T, path string, n int, painted bool) {
	picture := image.NewRGBA(image.Rect(0, 0, 64, 48))
	for y := range 48 {
		for x := range 64 {
			wave := func(a, b int) uint8 { return uint8(128 + 100*math.Sin(float64(x*a+y*b+9*n)/25)) }
			picture.Set(x, y, color.RGBA{wave(n+1, 2), wave(3, 7-n), wave(n-4, n), 255})
		}
	}
	if painted {
		draw.Draw(picture, image.Rect(0, 0, 30, 24), image.White, image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	succeed(t, png.Encode(&file, picture))
	succeed(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func TestCommandsTreatACollectionAsAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	host := startSecureNATS(t)
	succeed(t, os.WriteFile("fruit.csv", []byte("id,weight,sugar,colour\napple,180,10.4,red\nlemon,100,2.5,yellow\nlime,70,1.7,green\npear,175,9.8,green\n"), 0o600))
	succeed(t, os.WriteFile("cues.csv", []byte("sugar,weight\n,71\n10,\n"), 0o600))
	succeed(t, os.WriteFile("bad.csv", []byte("id,weight,sugar\nfig,50,16\nplum,60,\n"), 0o600))
	succeed(t, os.Mkdir("photos", 0o700))
	for n := range 6 {
		writeWaves(t, "photos/"+strconv.Itoa(n)+".png", n, false)
	}
	writeWaves(t, "torn.png", 3, true)

	// Each line is a command, and after the colon something that it prints.
	for name, lines := range map[string][]string{
		"fruit": {
			"add STORE fruit.csv: added 4", "add STORE fruit.csv --json: \"replaced\":4", "add STORE bad.csv: sugar", "info STORE --json: \"count\":4",
			"search STORE fruit.csv -k 2 --where colour==$c --param c=green: pear", "search STORE fruit.csv --where color==1: no record has",
			"recall STORE cues.csv --json: [70,1.7]", "recall STORE cues.csv --blend: lime", "get STORE lime apple: 10.4", "get STORE fig: no such record",
			"delete STORE lemon fig: 1 id not found", "delete STORE --where colour==\"red\": deleted 1", "export STORE: pear",
		},
		"photos": {
			"add STORE photos --size 32x32: added 6", "add STORE photos: 6 unchanged", "info STORE: 32x32",
			"recall STORE torn.png: photos/3.png", "recall STORE torn.png -o whole.png:",
		},
	} {
		address := "tls://" + host + "/" + name
		startCollection(t, address)
		for _, line := range lines {
			command, shown, _ := strings.Cut(line, ":")
			want, wantStatus := runIn(t.Context(), name+".fly", command)
			got, status := runIn(t.Context(), address, command)
			sorted := func(text string) []string { return slices.Sorted(strings.Lines(text)) }
			if status != wantStatus || !slices.Equal(sorted(got), sorted(want)) || !strings.Contains(got, strings.TrimSpace(shown)) {
				t.Errorf("%s: status %d and\n%swhere a folder gives %d and\n%s", line, status, got, wantStatus, want)
			}
		}
	}

	for line, shown := range map[string]string{
		"cluster snapshot STORE":                     "shard  entry  bytes",
		"cluster status STORE --json":                `"replicas":"1/1","sync":"unknown"`,
		"search STORE fruit.csv --partial":           "pear",
		"cluster create STORE --replicas 1":          "exists already",
		"add STORE fruit.csv --metric dot":           "metric is l2, not dot",
		"compact STORE":                              "needs a folder",
		"backup fruit.fly STORE":                     "needs a folder",
		"info STORE STORE":                           "unexpected argument",
		"info STOREs":                                "cluster create makes one",
		"info nats://zoe:secrets@" + host + "/fruit": "Authorization Violation",
	} {
		if got, _ := runIn(t.Context(), "nats://zoe:secret@"+host+"/fruit", line); !strings.Contains(got, shown) || strings.Contains(got, "secret") {
			t.Errorf("%s prints %q, want %q and no password", line, got, shown)
		}
	}
}
