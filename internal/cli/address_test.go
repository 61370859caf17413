package cli

import (
	"bytes"
	"strings"
	"testing"
)

func runArgs(t *testing.T, stdin string, args ...string) (output string, status int) {
	var out bytes.Buffer
	a := &app{stdin: strings.NewReader(stdin), stdout: &out, stderr: &out}
	status = a.execute(t.Context(), args)
	return out.String(), status
}

// No line has an address where a command would connect to it.
func TestAMisplacedAddressShowsNoPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	lines := []string{
		"@", "help @", "info a.fly @", "info a.fly --@", "compact @", "add a.fly @", "hash @", "cluster @", "hopfield inspect @",
		"search a.fly q.npy -k @", "search a.fly q.npy -k@", "search a.fly q.npy --accuracy=@", "export a.fly -o @", "serve a.fly --token-file @",
	}
	for _, password := range []string{"sesame", "sesame sesame/sesame", "sesame/../sesame.sesame", `sesame"@sesame,sesame` + "\nsesame", "sesame%", strings.Repeat("sesame", 50)} {
		for _, form := range []string{"nats://zoe:*@127.0.0.1:1/c", "TLS://*@127.0.0.1:1/c", "nats:/zoe:*@127.0.0.1:1/c", " nats://zoe:*@127.0.0.1:1/c", `"nats://zoe:*@127.0.0.1:1/c"`, "nats://zoe:*"} {
			for _, line := range lines {
				args := strings.Fields(line)
				for i := range args {
					args[i] = strings.Replace(args[i], "@", strings.Replace(form, "*", password, 1), 1)
				}
				if got, _ := runArgs(t, "", args...); got == "" || strings.Contains(got, "sesame") {
					t.Fatalf("%q prints %q", args, got)
				}
			}
		}
	}
	if got, _ := runArgs(t, "", "info", "a.fly", "nats://zoe:open sesame/@127.0.0.1:1/c"); !strings.Contains(got, `"nats://127.0.0.1:1/c"`) {
		t.Errorf("the rest of the address is not shown: %s", got)
	}
}

func TestAnAddressThatTheShellHasSplitShowsNoPassword(t *testing.T) {
	for _, command := range []string{"info", "add", "search", "get"} {
		got, _ := runArgs(t, "", command, "nats://zoe:open", "sesame@127.0.0.1:1/c")
		if strings.Contains(got, "open") || strings.Contains(got, "sesame") || !strings.Contains(got, "HOST:PORT/NAME") {
			t.Errorf("%s prints %q", command, got)
		}
	}
}

func TestAFilterMayStartWithAnAddress(t *testing.T) {
	t.Chdir(t.TempDir())
	if got, status := runArgs(t, "id,x,feed\na,1,tls://h\nb,2,nats://h/c\n", "add", "a.fly", "-"); status != 0 {
		t.Fatal(got)
	}
	for _, flag := range [][]string{{"--where", `"tls://h" == feed`}, {`--where='tls://h' == feed`}} {
		if got, _ := runArgs(t, "", append([]string{"export", "a.fly"}, flag...)...); got != `{"id":"a","vector":[1],"meta":{"feed":"tls://h"}}`+"\n" {
			t.Errorf("%q prints %q", flag, got)
		}
	}
}

func TestAnIDMayLookLikeAnAddress(t *testing.T) {
	t.Chdir(t.TempDir())
	if got, status := runArgs(t, "id,x\nnats://a@h/c,1\nnats://b@h/c,2\nnats://h/c,3\nnats://,4\n", "add", "a.fly", "-"); status != 0 {
		t.Fatal(got)
	}
	if got, _ := runArgs(t, "", "delete", "a.fly", "nats://a@h/c", "nats://b@h/c", "nats://"); got != "deleted 3 records\n" {
		t.Error(got)
	}
	if got, status := runArgs(t, "", "get", "a.fly", "nats://zoe:sesame@h/c"); status != 1 || strings.Contains(got, "sesame") {
		t.Error(got)
	}
	if got, _ := runArgs(t, "", "get", "a.fly", "nats://h/c", "--json"); got != `{"id":"nats://h/c","vector":[3]}`+"\n" {
		t.Error(got)
	}
}
