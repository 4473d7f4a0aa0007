package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestAPrivateShopKeepsItsDataAndShowsItsTokenOnce(t *testing.T) {
	data := filepath.Join(t.TempDir(), "my shop")
	t.Cleanup(func() { // waits for the server to stop, before the folder goes
		if server, err := localdb.Open(context.Background(), data); err == nil {
			_ = server.Close()
		}
	})
	serve := func() *shoptest.Process {
		cmd := shoptest.Command(t, "serve", "--addr=127.0.0.1:0")
		cmd.Env = append(cmd.Env, "SHOP_API_TOKEN=", "SHOP_DATA="+data)
		return shoptest.ServeCommand(t, cmd)
	}
	shown := regexp.MustCompile(`API token +(\S+)`)
	first := serve()
	token := shown.FindStringSubmatch(first.Output())
	if token == nil {
		t.Fatal("the first start showed no token")
	}
	first.Token = token[1]
	first.AddProduct("a", 2)
	id := shoptest.Must[api.Order](t, first.Place("", shoptest.Cart("c", "a")), 201).ID
	if audit := shoptest.Run(t, "audit", "--data", data); audit.Code != 0 || !strings.Contains(audit.Stdout, "1 orders") {
		t.Errorf("an audit beside the running shop gave %+v", audit)
	}
	first.Kill()

	second := serve()
	second.Token = token[1]
	if second.GetOrder(id).Status != api.StatusPending || second.Product("a").Stock != 1 || shown.MatchString(second.Output()) {
		t.Error("the second start lost the order, or showed a token")
	}
	if code := second.Stop(); code != 0 {
		t.Errorf("a graceful stop exited with %d", code)
	}
}

func TestFlagsSetTheDefaults(t *testing.T) {
	cmd := shoptest.Command(t, "serve", "--addr=127.0.0.1:0", "--strategy", "place-order=atomic", "--strategy", "order-status=cas")
	cmd.Env = append(cmd.Env, "SHOP_DSN="+testdb.DSN(t), "SHOP_HOLD=90s")
	node := shoptest.ServeCommand(t, cmd)
	node.AddProduct("a", 1)
	placed := node.Place("", shoptest.Cart("c", "a"))
	o := shoptest.Must[api.Order](t, placed, 201)
	used := placed.Header.Get("Shop-Strategy") + " " + node.Step("", o.ID, "pay", nil).Header.Get("Shop-Strategy")
	if hold := o.ExpiresAt.Sub(o.CreatedAt).Seconds(); used != "atomic cas" || hold != 90 {
		t.Errorf("used %q with a hold of %v s", used, hold)
	}
}

func TestCommandsSayWhatIsWrong(t *testing.T) {
	dsn, typo := "--dsn="+testdb.DSN(t), filepath.Join(t.TempDir(), "typo")
	serve := func(flag string) []string { return []string{"serve", "--addr=127.0.0.1:0", dsn, flag} }
	for want, args := range map[string][]string{
		"use one of cas, for-update, unique-index, atomic": serve("--strategy=place-order=none"),
		"use one of for-update, cas, unique-index":         serve("--strategy=order-status=atomic"),
		"use place-order, order-status or send-sms":        serve("--strategy=orders=cas"),
		"--max-batch must be":                              serve("--max-batch=0"),
		"--hold must be":                                   serve("--hold=200h"),
		"at least 16 characters":                           serve("--api-token=short"),
		"--trusted-proxy":                                  serve("--trusted-proxy=everyone"),
		"--domain must be":                                 serve("--domain=https://shop.test"),
		"--public-url must be":                             serve("--public-url=https://shop.test/shop"),
		"not both":                                         serve("--data=" + typo),
		"there is no shop in":                              {"audit", "--data", typo},
		"holds no shop":                                    {"audit", "--dsn", testdb.Blank(t)},
		"no working token":                                 {"token", "revoke", "nobody", dsn},
	} {
		if result := shoptest.Run(t, args...); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%q gave %+v, want %q", args, result, want)
		}
	}
	audit := shoptest.Command(t, "audit", "--data", typo)
	audit.Env = append(audit.Env, "SHOP_DSN="+testdb.DSN(t))
	if out, _ := audit.CombinedOutput(); !strings.Contains(string(out), "there is no shop in") {
		t.Errorf("with SHOP_DSN set, --data gave %s", out)
	}
	if _, err := os.Stat(typo); err == nil {
		t.Error("the audit made a shop in a mistyped folder")
	}
}

func TestMigrateTokenAndAudit(t *testing.T) {
	dsn := testdb.Blank(t)
	expect := func(code int, want string, args ...string) string {
		t.Helper()
		result := shoptest.Run(t, append(args, "--dsn", dsn)...)
		if result.Code != code || !regexp.MustCompile(want).MatchString(result.Stdout+result.Stderr) {
			t.Errorf("%q gave %+v, want %d and %q", args, result, code, want)
		}
		return strings.TrimSpace(result.Stdout)
	}
	expect(0, "schema is at version", "migrate")
	node := shoptest.Start(t, dsn)
	node.Token = expect(0, `^shop_\w+\n$`, "token", "create", "depot", "--scope=admin")
	node.AddProduct("a", 1)
	expect(1, "choose another", "token", "create", "depot")
	expect(0, `depot +admin +\S+ +-`, "token", "list")
	expect(0, "^$", "token", "revoke", "depot")
	expect(0, `depot +admin +\S+ +20`, "token", "list")

	expect(0, "The books agree", "audit")
	testdb.Exec(t, node.DB, "UPDATE product SET stock = 2")
	expect(1, `"a" has stock 2, but its movements add up to 1`, "audit")
}
