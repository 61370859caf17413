package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	natsd "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

func TestEachKindOfCredentialWorksAndIsNeverPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	operator, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	seed := string(must(user.Seed()))
	accounts, system := new(natsd.MemAccResolver), must(must(nkeys.CreateAccount()).PublicKey())
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	succeed(t, accounts.Store(claims.Subject, must(claims.Encode(operator))))
	succeed(t, accounts.Store(system, must(jwt.NewAccountClaims(system).Encode(operator))))
	creds := must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), []byte(seed)))
	succeed(t, os.WriteFile("user.creds", creds, 0o600))
	succeed(t, os.WriteFile("user.nk", []byte(seed+"\n"), 0o600))

	for _, c := range []struct {
		variable, right, wrong string
		server                 *natsd.Options
	}{
		{"NATS_TOKEN", "sesame", seed, &natsd.Options{Authorization: "sesame"}},
		{"NATS_NKEY", "user.nk", seed, &natsd.Options{Nkeys: []*natsd.NkeyUser{{Nkey: must(user.PublicKey())}}}},
		{"NATS_CREDS", "user.creds", string(creds), &natsd.Options{TrustedKeys: []string{must(operator.PublicKey())}, AccountResolver: accounts, SystemAccount: system}},
	} {
		t.Run(c.variable, func(t *testing.T) {
			address := "nats://" + startNATS(t, c.server) + "/c"
			t.Setenv(c.variable, c.wrong)
			if output, status := runIn(t.Context(), address, "cluster create STORE --replicas 1"); status != 1 || strings.Contains(output, seed) {
				t.Errorf("a wrong one gives status %d and %q", status, output)
			}
			t.Setenv(c.variable, c.right)
			if output, status := runIn(t.Context(), address, "cluster create STORE --replicas 1"); status != 0 {
				t.Error(output)
			}
		})
	}
}
