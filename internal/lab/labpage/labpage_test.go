package labpage_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/lab"
	"github.com/shop/shop/internal/lab/labpage"
	"github.com/shop/shop/internal/page"
	"github.com/shop/shop/internal/store"
	"github.com/shop/shop/internal/test/browsertest"
	"github.com/shop/shop/internal/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func serve(t *testing.T) string { return serveOn(t, testdb.New(t)) }

func serveOn(t *testing.T, db *store.DB) string {
	router := gin.New()
	page.MountAssets(router)
	t.Cleanup(labpage.Mount(t.Context(), router, testdb.ServerDSN(t), db))
	server := httptest.NewServer(router)
	t.Cleanup(server.Close)
	return server.URL
}

func checkBothSizes(b *browsertest.Browser, name string) {
	b.Check(name)
	b.Phone()
	b.Check(name + "-phone")
	b.Desktop()
}

func TestAVisitorRacesAndOpensTimelines(t *testing.T) {
	t.Parallel()
	db := testdb.New(t)
	b := browsertest.New(t, serveOn(t, db))
	b.Open("/lab")
	checkBothSizes(b, "lab-start")

	for _, contender := range []string{"unique-index", "for-update", "version-bump", "lease-unfenced", "release-early"} {
		b.Click(`input[value="` + contender + `"]`)
	}
	b.Fill("#stock", "4")
	b.Fill("#buyers", "12")
	b.Press("Start the race")
	b.See("Finished: ")
	if rows := b.Count("li.round svg rect.speed"); rows != 11 {
		t.Errorf("the chart has %d bars, want one for each of the 11 contenders left", rows)
	}
	for contender, want := range map[string]string{"cas-batched": "safe", "cas-unchecked": "8 oversold"} {
		if got := b.Text(`[data-contender="` + contender + `"] .badge`); got != want {
			t.Errorf("%s is judged %q, want %q", contender, got, want)
		}
	}
	// 4 units of stock and 8 beyond it fill the chart.
	b.WaitFor(`document.querySelector('[data-contender="cas-unchecked"] rect.over[x="33.33%"][width="66.67%"]')`)
	b.Click("#board summary")
	b.See("deadlocks")
	b.See("Units by which the stock column differs")
	checkBothSizes(b, "lab-results")

	t.Log("the link holds on a node that never ran the race")
	link, charts := serveOn(t, db)+b.Path(), b.Text(".charts")
	if b.Open(link); b.Text(".charts") != charts {
		t.Errorf("the link shows %s, not %s", b.Text(".charts"), charts)
	}
	var report lab.RaceReport
	saved := browsertest.Eval[string](b, `fetch(document.querySelector("a[download]").href).then(r => r.text())`)
	if _, results, _ := strings.Cut(saved, `"results":`); json.Unmarshal([]byte(`{"results":`+results), &report) != nil || len(report.Results) != 11 {
		t.Errorf("the download is %s", saved)
	}
	b.Press("Link to these settings")
	b.WaitFor(`stock.value == "4" && document.querySelectorAll(":checked").length == 11 && !document.querySelector(".charts")`)

	b.Press("unlock-any")
	b.See("It goes wrong here: B lost, and deletes A's lock.")
	if strings.Contains(b.Text(".timeline"), "waits for") {
		t.Error("B gives up, and is said to wait")
	}
	checkBothSizes(b, "lab-timeline")
	b.Press("release-early")
	b.WaitFor(`document.querySelector(".move.wrong.second")`)
	b.Press("for-update")
	b.See("the row is locked: waits for A")
	b.Click(".move summary")
	b.See("FORCE INDEX (PRIMARY)")
	b.Check("lab-timeline-safe")
}

func TestARaceIsWatchedLiveRunsAloneAndCanBeStopped(t *testing.T) {
	t.Parallel()
	site := serve(t)
	b := browsertest.New(t, site)
	b.Open("/lab?scenario=order-status")
	b.Fill("#stock", "2500")
	b.Fill("#buyers", "5000")
	b.Fill("#work", "200")
	b.Fill("#concurrency", "1,1,1,1,1") // which makes it last for minutes
	b.Press("Start the race")
	b.WaitFor(`document.querySelector("progress")?.value > 0`)
	b.Check("lab-running")

	if status, _ := post(t, site+"/lab?scenario=sms", "contender=none"); status != http.StatusConflict {
		t.Errorf("a second race got %d", status)
	}
	race := b.Path()
	if _, body := post(t, site+"/lab", "contender=none"); !strings.Contains(body, `A race is running, and the lab runs one at a time. <a href="`+race) {
		t.Error("a second visitor is not told of the race")
	}
	if status, _ := post(t, site+race+"/stop", ""); status != http.StatusForbidden {
		t.Errorf("a second visitor's stop got %d", status)
	}
	b.Press("Stop")
	b.See("Stopped after")

	b.DisableScript()
	b.Press("Too many texts")
	b.Fill("#buyers", "8")
	b.Press("Start the race")
	b.See("Finished: ")
}

func TestAVisitorOpensTheShippedRecipesAndNoOthers(t *testing.T) {
	t.Parallel()
	site := serve(t)
	b := browsertest.New(t, site)
	b.Open("/lab")
	b.Press("Recipes")
	checkBothSizes(b, "lab-recipes")
	b.Press("release-early at read-committed: broken")
	b.See("Not true: at most one unit is sold")
	b.See("second connection")
	checkBothSizes(b, "lab-recipe")
	b.Press("serializable")
	b.See(" in all ")
	for path, want := range map[string]int{"/lab/recipes/verdicts": 404, "/lab/recipes/none?isolation=x": 400, "/lab/races/none": 404} {
		reply, err := http.Get(site + path)
		if err != nil {
			t.Fatal(err)
		}
		if reply.Body.Close(); reply.StatusCode != want {
			t.Errorf("%s answered %d, want %d", path, reply.StatusCode, want)
		}
	}
}

func TestSettingsAreBounded(t *testing.T) {
	t.Parallel()
	site := serve(t)
	for form, want := range map[string]string{
		"stock=5":                               "Pick at least one contender.",
		"contender=cas&buyers=5001":             "Buyers must be from 1 to 5000, not 5001.",
		"contender=cas&nodes=0":                 "Nodes must be from 1 to 4, not 0.",
		"contender=cas&work=201":                "Work must be from 0 to 200ms, not 201ms.",
		"contender=cas&concurrency=1,2,3,4,5,6": "Concurrency must list 1 to 5 numbers.",
		"contender=cas&concurrency=8,999":       "Concurrency must be from 1 to 256, not 999.",
		"contender=cas&stock=2&quantity=3":      "Quantity must be from 1 to 2, not 3.",
		"contender=cas&stock=<b>":               "Stock must be a whole number, not &#34;&lt;b&gt;&#34;.",
		"contender=cas&work=99999999999999999":  "Work must be a whole number",
	} {
		if status, body := post(t, site+"/lab", form); status != http.StatusBadRequest || !strings.Contains(body, want) {
			t.Errorf("%s: got %d, want 400 with %q", form, status, want)
		}
	}
	if status, body := post(t, site+"/lab?scenario=other", ""); status != http.StatusBadRequest || !strings.Contains(body, "oversell, order-status, sms") {
		t.Errorf("an unknown scenario got %d: %s", status, body)
	}
}

func post(t *testing.T, url, form string) (int, string) {
	t.Helper()
	reply, err := http.Post(url, "application/x-www-form-urlencoded", strings.NewReader(form))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(body)
}
