package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestRecoveryFromDamage(t *testing.T) {
	store := filepath.Join(t.TempDir(), "s")
	expect := func(status int, pattern, name string, args ...string) {
		t.Helper()
		command, stderr := process(t, must(npyFile("1200x4")), append([]string{name, store}, args...)...)
		stdout, _ := command.Output() // the status says more
		if output := string(stdout) + stderr.String(); command.ProcessState.ExitCode() != status || !regexp.MustCompile(pattern).MatchString(output) {
			t.Fatalf("%s ended with %v and %q", name, command.ProcessState, output)
		}
	}
	flip := func(pattern string, at func([]byte) int) {
		path := must(filepath.Glob(filepath.Join(store, pattern)))[0]
		data := must(os.ReadFile(path))
		data[at(data)] ^= 0x40
		must(0, os.WriteFile(path, data, 0o600))
	}
	expect(exitDone, "added 1200", "add", "-")
	expect(exitDone, "compacted 1200", "compact")

	flip("*.seg", func([]byte) int { return 7 * 16 })
	flip("*.idx", func([]byte) int { return 100 })
	expect(exitFailed, `(?s)\.seg +7 +the vector.*\.idx .*damaged in 2 places.*flymem compact`, "check")
	expect(exitFailed, `record "7"`, "get", "7")
	expect(exitFailed, `record "7"`, "backup", store+"2")
	expect(exitFailed, `record "7".*--drop-damaged`, "compact")
	expect(exitDone, "deleted 1 record", "delete", "7")
	expect(exitFailed, `(?s)no longer a record.*\.idx`, "check") // delete has not read the index
	expect(exitDone, "compacted 1199", "compact")
	expect(exitDone, "no damage", "check")

	flip("*.seg", func(data []byte) int { return bytes.LastIndex(data, []byte("1100\x00\x00\x00\x00")) })
	expect(exitFailed, `"ok":false,.*the entry of row 1099`, "check", "--json")
	expect(exitDone, "(?s)row 1099.*compacted 1198 records, dropped 1", "compact", "--drop-damaged")
	expect(exitDone, "no damage", "check")

	flip("manifest", func([]byte) int { return 60 })
	expect(exitFailed, "manifest; restore a backup", "check")
}
