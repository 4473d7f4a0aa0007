package page_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/shop/shop/internal/page"
)

func serve(request *http.Request) *httptest.ResponseRecorder {
	gin.SetMode(gin.TestMode)
	router := gin.New()
	page.MountAssets(router)
	refuse := func(c *gin.Context, err error) {
		problem := page.Explain(c, err)
		c.String(problem.Status, "%s", problem.Message)
	}
	pages := router.Group("", page.Protect(64, refuse))
	pages.POST("/form", func(c *gin.Context) {
		page.Cookie{Name: "seen", Path: "/", Life: time.Hour}.Set(c, "yes")
		c.String(http.StatusOK, "%s", c.Request.PostForm.Get("name"))
	})
	pages.GET("/broken", func(c *gin.Context) { refuse(c, errors.New("password hunter2")) })
	reply := httptest.NewRecorder()
	router.ServeHTTP(reply, request)
	return reply
}

func post(body string, header ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, "/form", strings.NewReader(body))
	request.Header.Set("Content-Type", gin.MIMEPOSTForm)
	if len(header) > 0 {
		request.Header.Set(header[0], header[1])
	}
	return serve(request)
}

func get(path string) *httptest.ResponseRecorder {
	return serve(httptest.NewRequest(http.MethodGet, path, nil))
}

func TestProtect(t *testing.T) {
	sized := func(length int64, body string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(http.MethodPost, "/form", strings.NewReader(body))
		request.Header.Set("Content-Type", gin.MIMEPOSTForm)
		request.ContentLength = length
		return serve(request)
	}
	for name, test := range map[string]struct {
		reply *httptest.ResponseRecorder
		want  int
	}{
		"own form":       {post("name=a", "Sec-Fetch-Site", "same-origin"), http.StatusOK},
		"other site":     {post("name=a", "Sec-Fetch-Site", "cross-site"), http.StatusForbidden},
		"sibling site":   {post("name=a", "Sec-Fetch-Site", "same-site"), http.StatusForbidden},
		"other origin":   {post("name=a", "Origin", "https://other.example"), http.StatusForbidden},
		"too large":      {post("name=" + strings.Repeat("a", 60)), http.StatusRequestEntityTooLarge},
		"announced only": {sized(1<<30, ""), http.StatusRequestEntityTooLarge},
		"in chunks":      {sized(-1, strings.Repeat("a", 100)), http.StatusRequestEntityTooLarge},
		"malformed":      {post("name=%zz"), http.StatusBadRequest},
	} {
		if test.reply.Code != test.want {
			t.Errorf("%s: got %d, want %d", name, test.reply.Code, test.want)
		}
		if ran := test.reply.Header().Get("Set-Cookie") != ""; ran != (test.want == http.StatusOK) {
			t.Errorf("%s: the handler ran: %t", name, ran)
		}
		if policy := test.reply.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") {
			t.Errorf("%s: the policy is %q", name, policy)
		}
	}
}

func TestAnUploadsFileIsRemoved(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	files := func() int {
		entries, _ := os.ReadDir(folder)
		return len(entries)
	}
	during, router := 0, gin.New()
	router.POST("/", page.Protect(4<<20, nil), func(*gin.Context) { during = files() })
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(
		"--b\r\nContent-Disposition: form-data; name=f; filename=f\r\n\r\n"+strings.Repeat("x", 2<<20)+"\r\n--b--"))
	request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	if router.ServeHTTP(httptest.NewRecorder(), request); during != 1 || files() != 0 {
		t.Errorf("%d files during the request, and %d after it", during, files())
	}
}

func TestCookiesAreSecureBehindTLS(t *testing.T) {
	for want, reply := range map[string]*httptest.ResponseRecorder{
		"seen=yes; Path=/; Max-Age=3600; HttpOnly; SameSite=Lax":         post(""),
		"seen=yes; Path=/; Max-Age=3600; HttpOnly; Secure; SameSite=Lax": post("", "X-Forwarded-Proto", "https"),
	} {
		if got := reply.Header().Get("Set-Cookie"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCauseOfAFailureIsNotShown(t *testing.T) {
	if reply := get("/broken"); reply.Code != http.StatusInternalServerError || strings.Contains(reply.Body.String(), "hunter2") {
		t.Errorf("got %d %s", reply.Code, reply.Body)
	}
}

func TestOnlyTheCurrentAssetIsCachedForGood(t *testing.T) {
	current, err := page.Asset("base.css")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		current:                  "public, max-age=31536000, immutable",
		"/static/base.css":       "public, max-age=3600",
		"/static/base.css?v=new": "no-store",
	} {
		if reply := get(path); reply.Code != http.StatusOK || reply.Header().Get("Cache-Control") != want {
			t.Errorf("%s: got %d, %q", path, reply.Code, reply.Header().Get("Cache-Control"))
		}
	}
	for _, path := range []string{"/static/", "/static/gone.css", "/static/../templates/storefront/layout.html"} {
		if reply := get(path); reply.Code != http.StatusNotFound {
			t.Errorf("%s: got %d", path, reply.Code)
		}
	}
}
