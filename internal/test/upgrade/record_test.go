//go:build record

package upgrade

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-sql-driver/mysql"

	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

const (
	mexicanPhone = "+525512345678"
	// The same phone, with the 1 that Mexico's mobile numbers once had. The release
	// refuses it as a phone, so it is stored only as the customer of an order.
	oldMexicanPhone = "+5215512345678"
)

// TestRecord has the released binary write testdata. It needs a MariaDB, whose dumps both flavors load:
//
//	SHOP_TEST_DSN='root@unix(/run/mysqld/mysqld.sock)/' go test -tags record -run TestRecord ./internal/test/upgrade
func TestRecord(t *testing.T) {
	dsn, codes := testdb.Blank(t), make(chan string, 1)
	sink := newReceiver(t, func(body string) int {
		if code := regexp.MustCompile(`code is (\d{6})`).FindStringSubmatch(body); code != nil {
			codes <- code[1]
			return http.StatusOK
		}
		return http.StatusTooManyRequests // so that it stays queued
	})
	node, db := shoptest.ServeReleased(t, dsn, sink.flags...), testdb.Open(t, dsn)
	r := recording{Orders: map[string]string{}, Messages: map[string]string{}, Pages: map[string]string{}}
	run := func(command string, args ...string) string {
		out, err := shoptest.Released(t, append(strings.Fields(command+" --dsn="+dsn), args...)...).Output()
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	post := func(path, key, body string, status int) (reply struct {
		ID string `json:"id"`
	},
	) {
		e := exchange{Method: "POST", Path: path, Key: key, Body: body}
		if key != "" {
			r.Exchanges = append(r.Exchanges, e)
		}
		if e = e.send(node); e.Status != status {
			t.Fatalf("%s %s: %d %s", path, body, e.Status, e.Reply)
		}
		must(t, json.Unmarshal(e.Reply, &reply))
		return reply
	}
	redirected := func(p page) string {
		t.Helper()
		if p.status != http.StatusSeeOther {
			t.Fatalf("%+v", p)
		}
		return p.location
	}

	admin := browser{}
	redirected(admin.post(t, node, "/admin/sign-in", url.Values{"link": {run("admin")}, "key": {strings.Repeat("K", 26)}, "name": {"Test Merchant"}, "time_zone": {"Europe/Berlin"}}))
	redirected(admin.post(t, node, "/admin/settings", url.Values{
		"name": {"Released Shop"}, "currency": {"EUR"}, "same_prices": {"on"}, "hold": {"2"}, "hold_unit": {"hours"}, "payment_instructions": {"Pay by bank transfer."},
	}))
	upload := func(path, field, name string, content []byte, fields map[string]string) string {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		for name, value := range fields {
			must(t, form.WriteField(name, value))
		}
		file, err := form.CreateFormFile(field, name)
		must(t, err)
		_, _ = file.Write(content)
		must(t, form.Close())
		return redirected(admin.send(t, "POST", node.URL+path, form.FormDataContentType(), body.String()))
	}
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	upload("/admin/products/new", "picture_file", "poster.png", picture.Bytes(), map[string]string{"sku": "POSTER", "name": "Poster", "price": "9.50", "stock": "4", "time_zone": "UTC"})
	r.Pages["picture"] = node.Product("POSTER").Picture
	r.Picture = []byte(admin.get(t, node, r.Pages["picture"]).text)
	r.Pages["upload"] = upload("/admin/files", "file", "new.csv", []byte("sku,name,price,stock\nUPLOADED,Uploaded lamp,20.00,3\n"), nil)

	for _, product := range []string{
		`"sku":"MUG","name":"Mug","price":1400,"stock":60,"description":"Enamel."`,
		`"sku":"茶 /1","name":"Tea 🍵 'green'","price":333,"stock":40,"hidden":true,"low_stock":39`,
		`"sku":"SHOE-8","name":"Shoe","price":9000,"stock":9,"group":"shoe","variant":"8","limit_per_customer":2`,
		`"sku":"SHOE-9","name":"Shoe","price":9000,"stock":9,"group":"shoe","variant":"9","position":1`,
		`"sku":"LAST","name":"Last one","price":100,"stock":1`,
		`"sku":"DROP","name":"Drop","price":100,"stock":9,"sale_starts_at":"2099-01-01T00:00:00Z"`,
	} {
		post("/products", "", "{"+product+"}", 201)
	}
	post("/products/MUG/adjustments", "delivery", `{"delta":24,"reason":"Delivery"}`, 201)
	post("/products/MUG/adjustments", "broken", `{"delta":-1,"reason":"Broken"}`, 201)

	cart := func(customer, sku string, quantity int) string {
		return fmt.Sprintf(`{"customer":%q,"lines":[{"sku":%q,"quantity":%d}]}`, customer, sku, quantity)
	}
	const pay, payAgain = `pay 200 {"reference":"first"}`, `pay 200 {"reference":"second"}`
	for _, o := range [][]string{
		{"pending"},
		{"pending-to-cancel"},
		{"pending-to-expire"},
		{"paid", pay},
		{"shipped", pay, "ship 200 "},
		{"named", "pay 200 ", pay},
		{"refunded", pay, "refund 200 "},
		{"cancelled", "cancel 200 "},
		{"returned", pay, "ship 200 ", `refund 200 {"restock":true}`},
		{"kept", pay, "ship 200 ", "refund 200 "},
		{"needs-refund", "cancel 200 ", `pay 409 {"reference":"late"}`},
		{"late-refunded", "cancel 200 ", "pay 409 ", "refund 200 "},
		{"double-payment", pay, payAgain},
		{"settled", pay, payAgain, "settle 200 "},
	} {
		r.Orders[o[0]] = post("/orders", o[0], `{"customer":"c-`+o[0]+`","lines":[{"sku":"MUG","quantity":2},{"sku":"茶 /1","quantity":1}],"phone":"+14155550100",`+
			`"email":"buyer@example.com","reference":"ref-1","ship_to":{"name":"Test Buyer","address":"1 Test Street\nTest Town"}}`, 201).ID
		for _, step := range o[1:] {
			words := strings.SplitN(step, " ", 3)
			post("/orders/"+r.Orders[o[0]]+"/"+words[0], "", words[2], map[string]int{"200": 200, "409": 409}[words[1]])
		}
	}
	for _, name := range []string{"expired", "revived"} {
		r.Orders[name] = post("/orders", name, `{"customer":"c-expired","hold_seconds":1,"lines":[{"sku":"MUG","quantity":1}]}`, 201).ID
	}
	testdb.Eventually(t, "the holds end", func() bool { return node.GetOrder(r.Orders["revived"]).Status == "expired" })
	post("/orders/"+r.Orders["revived"]+"/pay", "", "", 200)
	r.Orders["limit"] = post("/orders", "limit", cart("c-limit", "SHOE-8", 2), 201).ID
	r.Orders["last"] = post("/orders", "last", cart("c-last", "LAST", 1), 201).ID
	post("/orders", "over", cart("c-limit", "SHOE-9", 1), 409)
	post("/orders", "sold-out", cart("c-other", "LAST", 1), 409)
	post("/orders", "early", cart("c-other", "DROP", 1), 409)
	post("/orders", "last", cart("c-last", "MUG", 1), 422)
	post("/products/MUG/adjustments", "delivery", `{"delta":1,"reason":"Delivery"}`, 422)

	r.Browsers = map[string]browser{"admin": admin}
	for _, name := range []string{"guest", "shopper", "mexican"} {
		r.Browsers[name] = browser{"shop_guest": strings.Repeat(strings.ToUpper(name[:1]), 26)}
	}
	buy := func(who, name, sku string) {
		r.Orders[name] = path.Base(redirected(r.Browsers[who].checkOut(t, node, name, sku)))
	}
	signIn := func(who, phone string) {
		redirected(r.Browsers[who].post(t, node, "/sign-in", url.Values{"phone": {phone}}))
		redirected(r.Browsers[who].post(t, node, "/sign-in/code", url.Values{"phone": {phone}, "code": {<-codes}}))
	}
	buy("guest", "guest", "MUG")
	buy("guest", "guest-again", "MUG")
	buy("shopper", "former-guest", "MUG")
	post("/orders/"+r.Orders["former-guest"]+"/pay", "", "", 200)
	signIn("shopper", "+14155550101")
	buy("shopper", "shopper", "SHOE-9")
	signIn("mexican", mexicanPhone)
	buy("mexican", "mexican", "SHOE-8")
	r.Orders["mexican-api"] = post("/orders", "mexican-api", `{"customer":"`+mexicanPhone+`","phone":"`+mexicanPhone+`","lines":[{"sku":"SHOE-9","quantity":1}]}`, 201).ID
	post("/orders", "mexican-over", cart(mexicanPhone, "SHOE-9", 1), 409)
	r.Orders["mexican-old"] = post("/orders", "mexican-old", cart(oldMexicanPhone, "SHOE-8", 2), 201).ID
	post("/orders", "mexican-old-over", cart(oldMexicanPhone, "SHOE-9", 1), 409)

	orders, revoked := run("token create", "till"), run("token create", "former")
	run("token revoke", "former")
	r.Exchanges = append(r.Exchanges,
		exchange{Method: "GET", Path: "/products/MUG", Token: orders}, exchange{Method: "GET", Path: "/products/MUG/movements", Token: orders},
		exchange{Method: "GET", Path: "/products/MUG", Token: revoked},
		exchange{Method: "GET", Path: "/products/LAST/movements", Token: run("token create", "office", "--scope=admin")})
	run("lock run", "nightly", "--at-least=10m", "--", "true")

	testdb.Eventually(t, "each message was tried", func() bool {
		return testdb.Value[int](t, db, "SELECT COUNT(*) FROM outbox WHERE attempts = 0") == 0
	})
	node.Stop()
	for id, body := range sink.bodies.Range {
		if testdb.Value[int](t, db, "SELECT COUNT(*) FROM outbox WHERE id = ? AND state = 'queued'", id) == 1 {
			r.Messages[id.(string)] = body.(string)
		}
	}
	Exec(t, dsn, `UPDATE orders SET expires_at = '2099-01-01' WHERE status = 'pending';
		UPDATE session SET expires_at = '2099-01-01'; UPDATE admin_session SET expires_at = '2099-01-01';
		UPDATE lease SET holder = 'host:1'; UPDATE lease SET expires_at = '2099-01-01' WHERE name LIKE '%nightly'`)

	node = shoptest.ServeReleased(t, dsn)
	paths := []string{"/products", "/orders", "/orders?refund_due=true", "/orders?customer=c-expired", "/orders?limit=3"}
	for _, status := range []string{"pending", "paid", "shipped", "refunded", "cancelled", "expired"} {
		paths = append(paths, "/orders?status="+status)
	}
	for _, sku := range []string{"MUG", "茶 /1", "SHOE-8", "SHOE-9", "LAST", "DROP", "POSTER"} {
		paths = append(paths, "/products/"+url.PathEscape(sku), "/products/"+url.PathEscape(sku)+"/movements")
	}
	for _, id := range r.Orders {
		paths = append(paths, "/orders/"+id, "/orders/"+id+"/history")
	}
	for _, path := range append(paths, "/sms/messages?phone="+url.QueryEscape(mexicanPhone)) {
		r.Exchanges = append(r.Exchanges, exchange{Method: "GET", Path: path})
	}
	for i, e := range r.Exchanges {
		r.Exchanges[i] = e.send(node)
	}
	node.Stop()
	r.LeaseToken = testdb.Value[int64](t, db, "SELECT MAX(token) FROM lease")

	config, err := mysql.ParseDSN(dsn)
	must(t, err)
	dumped, err := exec.Command("mariadb-dump", "--no-defaults", "--compact", "--hex-blob", "-u", config.User, "-S", config.Addr, config.DBName).Output()
	must(t, err)
	must(t, os.WriteFile("testdata/released.sql", regexp.MustCompile(`(?m)^/\*.*\n`).ReplaceAll(dumped, nil), 0o644))
	text, err := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("\t"))
	must(t, err)
	must(t, os.WriteFile(recordingFile, append(text, '\n'), 0o644))
}
