package cli

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A served is a flymem process that answers on a free loopback port.
type served struct {
	*exec.Cmd
	url, token string
	client     *http.Client
}

func startServing(t *testing.T, args ...string) served {
	command, stderr := process(t, nil, append(args, "--listen", "0")...)
	stdout := must(command.StdoutPipe())
	succeed(t, command.Start())
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() }) // unless the test has ended it
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_, url, ok := strings.Cut(strings.TrimSpace(line), ") at ")
	if !ok {
		t.Fatalf("%v ended with %v and %q", args, command.Wait(), stderr)
	}
	return served{Cmd: command, url: url, client: http.DefaultClient}
}

// ask posts a body or, if that is empty, gets. It returns the status and the answer.
func (s served) ask(path, body string) string {
	request := must(http.NewRequest(http.MethodGet, s.url+path, strings.NewReader(body)))
	if request.Header.Set("Authorization", "Bearer "+s.token); body != "" {
		request.Method = http.MethodPost
	}
	response := must(s.client.Do(request))
	answer := must(io.ReadAll(response.Body))
	return fmt.Sprint(must(response.StatusCode, response.Body.Close()), " ", string(answer))
}

func (s served) expect(t *testing.T, path, body, want string) {
	t.Helper()
	if got := s.ask(path, body); !strings.HasPrefix(got, want) {
		t.Errorf("%s %s gave %s, not %s", path, body, got, want)
	}
}

func TestServeKeepsWhatItAcknowledged(t *testing.T) {
	store := filepath.Join(t.TempDir(), "s")
	first := startServing(t, "serve", store, "--metric", "dot")
	for i := range 20 {
		first.expect(t, "/v1/records", fmt.Sprintf(`{"records":[{"vector":[%d]}]}`, i), "200")
	}
	succeed(t, first.Process.Kill())
	_ = first.Wait() // it reports the kill
	second := startServing(t, "serve", store)
	second.expect(t, "/v1/info", "", `200 {"count":20,"dim":1,"metric":"dot"`)
	startServing(t, "serve", store, "--read-only").expect(t, "/v1/delete", `{"ids":["0"]}`, "403")
	if runtime.GOOS != "windows" { // where a process cannot be sent Ctrl-C
		succeed(t, errors.Join(second.Process.Signal(os.Interrupt), second.Wait()))
	}
}

func TestServeWithTLSAndAToken(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and of a client that trusts it
	defer lender.Close()
	dir, certificate := t.TempDir(), lender.TLS.Certificates[0]
	args := []string{"serve", filepath.Join(dir, "s")}
	for flag, content := range map[string][]byte{
		"tls-cert":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		"tls-key":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))}),
		"token-file": []byte("\ufeffsesame\r\n"),
	} {
		succeed(t, os.WriteFile(filepath.Join(dir, flag), content, 0o600))
		args = append(args, "--"+flag, filepath.Join(dir, flag))
	}
	s := startServing(t, args...)
	if s.client = lender.Client(); !strings.HasPrefix(s.url, "https://127.0.0.1:") {
		t.Fatal(s.url)
	}
	s.expect(t, "/v1/info", "", "401")
	s.token = "sesame"
	s.expect(t, "/v1/info", "", "200")
}

func TestDemoServesItsGlyphs(t *testing.T) {
	s := startServing(t, "demo", "--serve")
	s.expect(t, "/v1/neighbours?id=e+Bold&k=1&where=font%3D%3D'Mono'", "", `200 {"query":"e Bold","hits":[{"id":"e Mono"`)
	if info := s.ask("/v1/info", ""); !strings.Contains(info, `"picture":{"width":18,"height":18,"channels":1}`) {
		t.Error(info)
	}
}
