package admin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/auth"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestEveryPageNeedsASession(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.Demo = true })
	stranger, guarded := newClient(t, node), 0
	for _, route := range node.Router.Routes() {
		if strings.HasPrefix(route.Path, "/admin") && route.Path != "/admin/sign-in" {
			if page := stranger.send(route.Method, route.Path, "", nil); page.path != "/admin/sign-in" {
				t.Errorf("%s %s ends at %s with %d", route.Method, route.Path, page.path, page.status)
			}
			guarded++
		}
	}
	if guarded < 20 {
		t.Errorf("only %d routes were tried", guarded)
	}
	stranger.get("/admin").want(http.StatusOK, "shop admin --demo")
}

func TestLinkWorksOnceOverTwoNodes(t *testing.T) {
	t.Parallel()
	first := start(t)
	nodes, secret := []*shoptest.Node{first, shoptest.Start(t, first.Config.DSN)}, newSecret(t, first)
	var clients []client
	var forms []url.Values
	for i := range 12 { // each has opened the link, as a preview would
		clients = append(clients, newClient(t, nodes[i%2]))
		forms = append(forms, clients[i].signIn(secret))
	}
	entered := 0
	for _, page := range shoptest.AtOnce(len(clients), func(i int) reply { return clients[i].post("/admin/sign-in", forms[i]) }) {
		if page.path == "/admin" {
			entered++
		} else if page.status != http.StatusServiceUnavailable {
			page.want(http.StatusUnauthorized, "has been used", "shop admin")
		}
	}
	if sessions := testdb.Value[int](t, first.DB, "SELECT COUNT(*) FROM admin_session"); entered != 1 || sessions != 1 {
		t.Errorf("%d entered, with %d sessions", entered, sessions)
	}
}

func TestSignInSurvivesSlipsAndADoubleClick(t *testing.T) {
	t.Parallel()
	node := start(t)
	c, secret := newClient(t, node), newSecret(t, node)
	for field, bad := range map[string]string{"name": " ", "time_zone": "Local", "key": ""} {
		form := c.signIn(secret)
		form.Set(field, bad)
		c.post("/admin/sign-in", form).want(http.StatusBadRequest)
	}
	form := c.signIn(secret)
	newClient(t, node).post("/admin/sign-in", form).want(http.StatusOK, "Signed in as") // the answer that the browser drops
	c.post("/admin/sign-in", form).want(http.StatusOK, "Signed in as")

	c.post("/admin/sign-out", nil).want(http.StatusOK, "You are signed out")
	c.post("/admin/sign-in", form).want(http.StatusUnauthorized)
}

func TestLinksAndSessionsExpireAndAreSwept(t *testing.T) {
	t.Parallel()
	node := start(t)
	old, secret := signedIn(t, node), newSecret(t, node)
	for _, table := range []string{"admin_link", "admin_session"} {
		testdb.Exec(t, node.DB, "UPDATE "+table+" SET expires_at = NOW(6)")
	}
	old.get("/admin/orders").want(http.StatusOK, "Sign in to the admin")
	old.enter(secret).want(http.StatusUnauthorized)

	fresh := signedIn(t, node)
	if err := (auth.Merchants{DB: node.DB}).Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left := testdb.Value[int](t, node.DB, "SELECT (SELECT COUNT(*) FROM admin_link) + (SELECT COUNT(*) FROM admin_session)"); left != 1 {
		t.Errorf("%d rows are left, want the one live session", left)
	}
	site, _ := url.Parse(node.URL + "/admin")
	token := fresh.http.Jar.Cookies(site)[0].Value
	if testdb.Value[int](t, node.DB, "SELECT COUNT(*) FROM admin_session WHERE digest = UNHEX(SHA2(?, 256))", token) != 1 {
		t.Error("the session is not stored as its token's digest")
	}
}

func TestWhenALinkIsPrinted(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		option        func(*app.Config)
		before, after bool
	}{
		"until someone has signed in": {func(*app.Config) {}, true, false},
		"always in the demo":          {func(c *app.Config) { c.Demo = true }, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			node := start(t, tc.option)
			printed := func() bool {
				link, err := node.FirstAdminLink(t.Context())
				return err == nil && link != ""
			}
			before := printed()
			signedIn(t, node).post("/admin/sign-out", nil)
			if after := printed(); before != tc.before || after != tc.after {
				t.Errorf("printed before: %v, after: %v", before, after)
			}
		})
	}
}

func TestNoStorefrontHasNoAdmin(t *testing.T) {
	t.Parallel()
	node := start(t, func(c *app.Config) { c.NoStorefront = true })
	newClient(t, node).get("/admin/sign-in").want(http.StatusNotFound)
	if link, err := node.FirstAdminLink(t.Context()); link != "" || err != nil {
		t.Errorf("got %q, %v", link, err)
	}
}

func TestInvitingAndDismissingOthers(t *testing.T) {
	t.Parallel()
	node := start(t)
	owner, colleague := signedIn(t, node), newClient(t, node)
	invite := func() string {
		_, rest, _ := strings.Cut(owner.post("/admin/access/link", nil).want(http.StatusOK).body, "/admin/sign-in#")
		secret, _, _ := strings.Cut(rest, `"`)
		return secret
	}
	colleague.enter(invite()).want(http.StatusOK, "Signed in as")
	unused := invite()
	owner.post("/admin/access/dismiss", nil).want(http.StatusOK, "Signed in as")
	colleague.get("/admin").want(http.StatusOK, "Sign in to the admin")
	colleague.enter(unused).want(http.StatusUnauthorized)
}

func TestFormsOfOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	c := signedIn(t, start(t))
	for _, path := range []string{"/admin/access/link", "/admin/files", "/admin/sign-in"} {
		c.post(path, nil, "Sec-Fetch-Site", "cross-site").want(http.StatusForbidden)
	}
	if page := c.post("/admin/messages/retry", url.Values{"back": {"//elsewhere.invalid/admin/orders"}}); page.path != "/admin/orders" {
		t.Errorf("the form led to %q (%v)", page.path, page.err)
	}
}

func TestTokens(t *testing.T) {
	t.Parallel()
	node := start(t)
	c, program := signedIn(t, node), shoptest.NewClient(t, node.URL)
	form := c.get("/admin/access").form("/admin/access/tokens", "name", "till")
	_, rest, _ := strings.Cut(c.post("/admin/access/tokens", form).want(http.StatusOK).body, `class="secret" value="`)
	program.Token, _, _ = strings.Cut(rest, `"`)
	if again := c.post("/admin/access/tokens", form).want(http.StatusConflict, "had this name"); again.has(program.Token) {
		t.Error("the token is shown twice")
	}
	list := shoptest.Call{Method: http.MethodGet, Path: "/orders"}
	if got := program.Do(list); got.Status != http.StatusOK {
		t.Fatalf("with the new token: %v", got)
	}
	c.post("/admin/access/revoke", url.Values{"name": {"till"}}).want(http.StatusOK, "no longer works")
	if got := program.Do(list); got.Status != http.StatusUnauthorized {
		t.Errorf("with the revoked token: %v", got)
	}
}
