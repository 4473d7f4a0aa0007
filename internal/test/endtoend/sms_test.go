package endtoend

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/app"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/faketwilio"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

var sixDigits = regexp.MustCompile(`\b\d{6}\b`)

func twilioFlags(dsn string, fake *faketwilio.Server) []string {
	return []string{
		"--dsn", dsn, "--sms-provider=twilio", "--sms-countries=US,CA", "--twilio-url", fake.URL,
		"--twilio-account-sid", faketwilio.SID, "--twilio-auth-token", faketwilio.AuthToken, "--twilio-from", faketwilio.From,
	}
}

func TestAThousandRequestsForOnePhoneReachTheProviderOnce(t *testing.T) {
	t.Parallel()
	dsn, fake := testdb.DSN(t), faketwilio.New(t)
	db := testdb.Open(t, dsn)
	shops := []*shoptest.Process{shoptest.Serve(t, twilioFlags(dsn, fake)...), shoptest.Serve(t, twilioFlags(dsn, fake)...)}
	for round, mix := range [][]string{{""}, {"cas"}, {"for-update"}, {"unique-index", "cas", "for-update"}} {
		number := fmt.Sprint("+1415555010", round)
		spellings := []string{number, "00" + number[1:], "+1 (415) " + number[5:], number[:8] + "-" + number[8:], " " + number}
		replies := shoptest.AtOnce(1000, func(i int) shoptest.Reply { return askForCode(shops[i%2].Client, mix[i%len(mix)], spellings[i%5]) })
		if got := shoptest.Tally(replies); !maps.Equal(got, map[string]int{"202": 1, "too_soon": 999}) {
			t.Fatalf("%q: %v", mix, got)
		}
		for i, r := range replies {
			if r.Header.Get("Shop-Strategy") != cmp.Or(mix[i%len(mix)], "unique-index") || (r.Header.Get("Retry-After") == "") != (r.Status == 202) {
				t.Fatalf("%q: %v with %v", mix, r, r.Header)
			}
		}
		testdb.AwaitDrained(t, db)
		if texts := fake.Texts(); fake.Requests() != round+1 || texts[round].Get("To") != number {
			t.Fatalf("%q: %d requests, for %v", mix, fake.Requests(), texts)
		}
		code := sixDigits.FindString(fake.Texts()[round].Get("Body"))
		uses := shoptest.AtOnce(20, func(i int) shoptest.Reply { return verify(shops[i%2].Client, spellings[i%5], code) })
		if got := shoptest.Tally(uses); !maps.Equal(got, map[string]int{"200": 1, "wrong_code": 19}) {
			t.Fatalf("%q: using the code: %v", mix, got)
		}
	}
}

func TestNoCodePhoneOrSecretIsShown(t *testing.T) {
	t.Parallel()
	dsn, fake := testdb.DSN(t), faketwilio.New(t, faketwilio.RejectNumber, faketwilio.AcceptThenHangUp)
	db := testdb.Open(t, dsn)
	echo := newReceiver(t, func(w http.ResponseWriter, r *http.Request, _ func()) {
		http.Error(w, r.URL.String()+phone, http.StatusBadGateway)
	})
	shop := shoptest.Serve(t, append(twilioFlags(dsn, fake), "--webhook-url", echo.URL+"/?key=hunter2", "--webhook-secret", secret)...)
	var replies string
	for i, want := range []api.MessageState{"failed", "unknown", "sent"} {
		number := fmt.Sprint("+1415555010", i)
		replies += askForCode(shop.Client, "", number).String()
		testdb.AwaitDrained(t, db)
		list := messages(shop.Client, "phone="+url.QueryEscape(number))
		if items := shoptest.Must[api.MessageList](t, list, http.StatusOK).Items; len(items) != 1 || items[0].State != want {
			t.Fatalf("%v, want %s", list, want)
		}
		replies += list.String()
	}
	shop.AddProduct("A", 100)
	place(t, shop.Client)
	testdb.Eventually(t, "the webhook has failed", func() bool { return count(t, db, "outbox WHERE problem LIKE '%502'") == 1 })
	shop.Stop()

	log := shop.Output()
	stored := testdb.Value[string](t, db, "SELECT GROUP_CONCAT(problem, IF(channel = 'code', body, '')) FROM outbox")
	if !strings.Contains(log, "Twilio error 21211") || !strings.Contains(log, "HTTP 502") {
		t.Error("the failures were not logged")
	}
	for _, private := range []string{"415555", "hunter2", faketwilio.AuthToken, secret[6:]} {
		if strings.Contains(log+stored, private) {
			t.Errorf("%q is in the log or a message's problem", private)
		}
	}
	times := regexp.MustCompile(`:\d\d\.\d+`)
	shown := sixDigits.FindAllString(times.ReplaceAllString(log+stored+replies, ""), -1)
	for _, text := range fake.Texts() {
		if slices.Contains(shown, sixDigits.FindString(text.Get("Body"))) {
			t.Errorf("the code of %q is shown", text.Get("Body"))
		}
	}
}

func TestPaymentConfirmedTwiceAtOnceSendsOneNotice(t *testing.T) {
	t.Parallel()
	dsn, rc := testdb.DSN(t), newReceiver(t, acceptAtOnce)
	db := testdb.Open(t, dsn)
	shops := []*shoptest.Process{shoptest.Serve(t, rc.flags(dsn)...), shoptest.Serve(t, rc.flags(dsn)...)}
	shops[0].AddProduct("A", 1000)
	strategies := []string{"for-update", "cas", "unique-index"}
	var ids []string
	for i := range 36 {
		id, pair := place(t, shops[0].Client), []string{strategies[i%3], strategies[i/3%3]}
		replies := shoptest.AtOnce(2, func(j int) shoptest.Reply { return shops[j].Step(pair[j], id, "pay", nil) })
		if got := shoptest.Tally(replies); got["200"] != 2 {
			t.Fatalf("%v: %v", pair, got)
		}
		ids = append(ids, id)
	}
	testdb.AwaitDrained(t, db)
	for _, id := range ids {
		notices := rc.matching(func(p post) bool {
			return p.Kind == "paid" && p.Phone == phone && strings.Contains(p.Text, order.Number(id))
		})
		webhooks := rc.matching(func(p post) bool { return p.Type == "order.paid" && p.order().ID == id })
		if len(notices) != 1 || len(webhooks) != 1 {
			t.Errorf("order %s: %d notices and %d webhooks", id, len(notices), len(webhooks))
		}
	}
}

func TestADemoShowsItsCodesAndNotices(t *testing.T) {
	t.Parallel()
	shop := shoptest.Start(t, testdb.DSN(t), func(c *app.Config) {
		c.Demo, c.Strategy = true, map[string]string{"send-sms": "cas"}
	})
	const abroad = "+4915112345678"
	reply := askForCode(shop.Client, "", abroad)
	sent := shoptest.Must[api.CodeSent](t, reply, http.StatusAccepted)
	shop.AddProduct("A", 100)
	id := place(t, shop.Client)
	for _, name := range []string{"pay", "ship", "refund"} {
		step(t, shop.Client, id, name, nil)
	}
	testdb.AwaitDrained(t, shop.DB)
	codes := shoptest.Must[api.MessageList](t, messages(shop.Client, "phone="+abroad), http.StatusOK).Items
	if reply.Header.Get("Shop-Strategy") != "cas" || len(codes) != 1 || codes[0].ID != sent.ID || sixDigits.FindString(codes[0].Text) != sent.Code {
		t.Errorf("%v, then %+v", reply, codes)
	}
	shoptest.Must[api.CodeVerified](t, verify(shop.Client, abroad, sent.Code), http.StatusOK)

	var kinds []api.MessageKind
	for cursor := new(""); cursor != nil; {
		page := shoptest.Must[struct {
			Items []api.Message `json:"items"`
			Next  *string       `json:"next"`
		}](t, messages(shop.Client, "limit=1&phone="+phone+"&cursor="+*cursor), http.StatusOK)
		kinds, cursor = append(kinds, page.Items[0].Kind), page.Next
	}
	if !slices.Equal(kinds, []api.MessageKind{"refunded", "shipped", "paid"}) {
		t.Error(kinds)
	}
}

func TestAFreeOrderGetsNoTextAboutMoney(t *testing.T) {
	t.Parallel()
	shop := shoptest.Start(t, testdb.DSN(t), func(c *app.Config) { c.Demo = true })
	shop.AddProduct("A", 1, func(p *api.NewProduct) { p.Price = new(int64) })
	id := place(t, shop.Client)
	for _, name := range []string{"pay", "ship", "refund"} {
		step(t, shop.Client, id, name, nil)
	}
	testdb.AwaitDrained(t, shop.DB)
	if texts := shoptest.Must[api.MessageList](t, messages(shop.Client, "phone="+phone), http.StatusOK).Items; len(texts) != 1 || texts[0].Kind != "shipped" {
		t.Errorf("%+v", texts)
	}
}

func TestBadSMSCallsNameTheirField(t *testing.T) {
	t.Parallel()
	shop := shoptest.Start(t, testdb.DSN(t), func(c *app.Config) { c.Demo, c.Messaging.SMSCountries = true, []string{"US"} })
	for i, c := range []struct {
		reply shoptest.Reply
		field string
	}{
		{askForCode(shop.Client, "none", phone), "strategy"},
		{askForCode(shop.Client, "", ""), "phone"},
		{askForCode(shop.Client, "", "415 555 0100"), "phone"},
		{askForCode(shop.Client, "", "+18765550100"), "phone"},
		{shop.Do(shoptest.Call{Method: "POST", Path: "/sms/codes", Body: `{"phone":14155550100}`}), "phone"},
		{verify(shop.Client, phone, ""), "code"},
		{verify(shop.Client, "", "123456"), "phone"},
		{messages(shop.Client, ""), "phone"},
		{messages(shop.Client, "phone="+phone+"&cursor=x"), "cursor"},
		{messages(shop.Client, "phone="+phone+"&limit=-1"), "limit"},
	} {
		if c.reply.Status != http.StatusBadRequest || c.reply.Problem().Field != c.field {
			t.Errorf("call %d: %v", i, c.reply)
		}
	}
	if n := count(t, shop.DB, "outbox"); n != 0 {
		t.Errorf("%d messages", n)
	}
}

func TestBadConfigurationStopsTheStart(t *testing.T) {
	t.Parallel()
	dsn, rc, fake := testdb.DSN(t), newReceiver(t, acceptAtOnce), faketwilio.New(t)
	gateway := "--sms-provider=http --sms-url=" + rc.URL
	for flags, want := range map[string]string{
		"--webhook-url=" + rc.URL:                                    "needs a secret",
		"--webhook-url=" + rc.URL + " --webhook-secret=hunter2":      "whsec_",
		"--webhook-url=hunter2 --webhook-secret=" + secret:           "https://",
		"--sms-provider=demo":                                        "needs --demo",
		"--sms-provider=pigeon":                                      "twilio, http, demo or none",
		"--sms-provider=twilio --twilio-url=" + fake.URL:             "account SID",
		gateway + " --sms-countries=US":                              "--sms-secret",
		gateway + " --sms-secret=" + secret:                          "--sms-countries",
		gateway + " --sms-secret=" + secret + " --sms-countries=USA": "not a country",
		"--sms-codes-per-day=-1":                                     "--sms-codes-per-day",
		"--strategy=send-sms=none":                                   "unique-index, cas, for-update",
	} {
		result := shoptest.Run(t, append([]string{"serve", "--addr=127.0.0.1:0", "--dsn", dsn}, strings.Fields(flags)...)...)
		if result.Code == 0 || !strings.Contains(result.Stderr, want) || strings.Contains(result.Stderr, "hunter2") {
			t.Errorf("%s: %+v", flags, result)
		}
	}
}
