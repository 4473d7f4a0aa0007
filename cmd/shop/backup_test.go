package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shop/shop/internal/localdb"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestDocumentedBackupDuringASale(t *testing.T) {
	backup, restore := documentedBackupCommands(t)
	home := filepath.Join(t.TempDir(), "it's my shop", strings.Repeat("long", 25))
	shop := shoptest.Serve(t, "--data", filepath.Join(home, "shop-data"))
	skus := []string{"mug", `O'Brien\ "café" 🎁`}
	for _, sku := range skus {
		shop.AddProduct(sku, 1_000_000)
	}

	placed, endSale := keepOrdering(t, shop.Client, skus)
	testdb.Eventually(t, "the sale is under way", func() bool { return len(placed()) >= 200 })
	before := placed()
	mustRunScript(t, home, backup)
	if len(placed()) == len(before) {
		t.Error("no order was placed during the backup")
	}
	endSale()
	if info, err := os.Stat(filepath.Join(home, "backup.sql")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("want a backup that only its owner can read, got %v, %v", info, err)
	}

	// The audit fails if the tables were not read at one moment.
	if out := mustRunScript(t, home, restore); !strings.Contains(out, "The books agree") {
		t.Errorf("the restore did not end in an audit:\n%s", out)
	}
	restored := shoptest.Serve(t, "--data", filepath.Join(home, "restored"))
	for _, id := range before {
		if order := restored.GetOrder(id); len(order.Lines) != len(skus) {
			t.Fatalf("order %s came back as %+v", id, order)
		}
	}
	if reply := restored.Place("", shoptest.Cart("latecomer", skus...)); reply.Status != http.StatusCreated {
		t.Errorf("the restored shop does not sell: %v", reply)
	}

	for _, mistake := range []struct{ name, script, want string }{
		{"restoring over a shop", restore, "holds a shop already"},
		{"restoring over a shop without --new", strings.ReplaceAll(restore, "--new ", ""), "already exists"},
		{"backing up a mistyped folder", strings.ReplaceAll(backup, "shop-data", "shop-dta"), "there is no shop in shop-dta"},
		{"a dump that fails", strings.ReplaceAll(backup, " shop >", " shoe >"), "Unknown database"},
		{"a missing tool", "shop db -- no-such-dump", "install the client programs"},
	} {
		if out, err := runScript(t, home, mistake.script); err == nil || !strings.Contains(out, mistake.want) {
			t.Errorf("%s: %v, %q; want a failure that says %q", mistake.name, err, out, mistake.want)
		}
	}
	mustRunScript(t, home, "grep -q 'Dump completed' backup.sql")
}

// documentedBackupCommands reads the manual's two scripts for the installed flavor of server.
func documentedBackupCommands(t *testing.T) (backup, restore string) {
	t.Helper()
	server, err := localdb.Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	doc, err := os.ReadFile("../../docs/database.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(doc), "\n### "+string(server.Flavor)+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	if len(blocks) != 2 {
		t.Fatalf("the section on %s has %d scripts, want a backup and a restore", server.Flavor, len(blocks))
	}
	return blocks[0][1], blocks[1][1]
}

// keepOrdering has a few buyers order until end is called. placed lists the orders so far.
func keepOrdering(t *testing.T, shop *shoptest.Client, skus []string) (placed func() []string, end func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var (
		buyers sync.WaitGroup
		mu     sync.Mutex
		ids    []string
	)
	for buyer := range 4 {
		buyers.Go(func() {
			for ctx.Err() == nil {
				reply := shop.Place("", shoptest.Cart(fmt.Sprint("buyer-", buyer), skus...))
				if reply.Status != http.StatusCreated {
					t.Errorf("an order was refused: %v", reply)
					return
				}
				mu.Lock()
				ids = append(ids, reply.Order().ID)
				mu.Unlock()
			}
		})
	}
	end = func() { cancel(); buyers.Wait() }
	t.Cleanup(end)
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(ids)
	}, end
}

// runScript runs shell commands in dir, with shop on PATH.
func runScript(t *testing.T, dir, commands string) (string, error) {
	t.Helper()
	cmd := shoptest.Command(t)
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(cmd.Path)+":"+os.Getenv("PATH"))
	cmd.Path, cmd.Args, cmd.Dir = "/bin/sh", []string{"sh", "-c", commands}, dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func mustRunScript(t *testing.T, dir, commands string) string {
	t.Helper()
	out, err := runScript(t, dir, commands)
	if err != nil {
		t.Fatalf("%s: %v\n%s", commands, err, out)
	}
	return out
}
