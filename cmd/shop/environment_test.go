package main

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestHelpIsACommand(t *testing.T) {
	for args, want := range map[string]string{"help": "Commands:", "help serve": "--webhook-url", "help token create": "--scope"} {
		if result := shoptest.Run(t, strings.Fields(args)...); result.Code != 0 || !strings.Contains(result.Stdout, want) {
			t.Errorf("shop %s gave %+v", args, result)
		}
	}
}

func TestTokenAndAdminMakeNoFolder(t *testing.T) {
	for _, args := range []string{"token create till", "token create till --demo", "token list", "token revoke till", "admin", "admin --demo"} {
		cmd := shoptest.Command(t, strings.Fields(args)...)
		said, err := cmd.CombinedOutput()
		if made, _ := os.ReadDir(cmd.Dir); err == nil || len(made) > 0 || !strings.Contains(string(said), "there is no shop in") {
			t.Errorf("shop %s made %v, and said %s", args, made, said)
		}
	}
}

func TestAdminLinksToTheAddressInTheEnvironment(t *testing.T) {
	dsn := testdb.DSN(t)
	for variables, want := range map[string]string{
		"":                                "http://127.0.0.1:8080/",
		"SHOP_ADDR=:9000":                 "http://127.0.0.1:9000/",
		"SHOP_DOMAIN=a.example,b.example": "https://a.example/",
		"SHOP_DOMAIN=a.example SHOP_PUBLIC_URL=https://b.example": "https://b.example/",
		"SHOP_DOMAIN=a.example SHOP_URL=https://c.example":        "https://c.example/",
	} {
		cmd := shoptest.Command(t, "admin", "--dsn", dsn)
		cmd.Env = append(cmd.Env, strings.Fields(variables)...)
		if link, err := cmd.Output(); !strings.HasPrefix(string(link), want) {
			t.Errorf("with %q: %s, %v", variables, link, err)
		}
	}
}

func TestRaceLeavesOtherCommandsVariablesAlone(t *testing.T) {
	cmd := shoptest.Command(t, "race", "--dsn", testdb.DSN(t))
	cmd.Env = append(cmd.Env, "SHOP_STRATEGY=place-order=atomic", "SHOP_STOCK=count", "SHOP_RACE_STRATEGY=unheard-of")
	if said, _ := cmd.CombinedOutput(); !strings.Contains(string(said), "unheard-of") {
		t.Errorf("got %s", said)
	}
}

func TestATargetsStockComesFromRacesOwnVariable(t *testing.T) {
	// Both are refused before any call is sent.
	for variable, want := range map[string]string{"SHOP_STOCK=count": "--stock must say", "SHOP_RACE_STOCK=100": "--buyers must ask for more"} {
		cmd := shoptest.Command(t, "race", "--target=http://127.0.0.1:1/", "--buyers=10")
		cmd.Env = append(cmd.Env, variable)
		if said, _ := cmd.CombinedOutput(); !strings.Contains(string(said), want) {
			t.Errorf("with %s: %s", variable, said)
		}
	}
}

func TestTheDemoInARealShopsEnvironment(t *testing.T) {
	t.Parallel()
	// Neither setting is whole, so the demo would not start if it took one.
	cmd := shoptest.Command(t, "serve", "--demo", "--addr=127.0.0.1:0")
	cmd.Env = append(cmd.Env, "SHOP_WEBHOOK_URL=nowhere", "SHOP_SMS_PROVIDER=twilio")
	demo := shoptest.ServeCommand(t, cmd)

	useToken := func(command string) {
		create := shoptest.Command(t, strings.Fields(command)[1:]...)
		create.Dir = cmd.Dir
		token, err := create.Output()
		if err != nil {
			t.Fatalf("%s: %v", command, err)
		}
		demo.Token = strings.TrimSpace(string(token))
	}
	edit := shoptest.Call{Method: http.MethodPatch, Path: "/products/MUG", Body: map[string]string{"name": "Mug"}}
	followAdvice := func(name string) {
		advice := strings.Split(demo.Do(edit).Problem().Detail, "`")[1]
		useToken(strings.Replace(advice, "NAME", name, 1))
		if reply := demo.Do(edit); reply.Status != http.StatusOK {
			t.Errorf("after %s: %v", advice, reply)
		}
	}
	demo.Token = "wrong"
	followAdvice("first")
	useToken("shop token create till --demo --scope orders")
	followAdvice("second")
}
