package endtoend

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/test/shoptest"
	"github.com/shop/shop/internal/test/testdb"
)

// serveInLittleMemory runs a node that dies if it takes more than 512 MiB.
func serveInLittleMemory(t *testing.T, dsn string) *shoptest.Process {
	t.Helper()
	capped := shoptest.Command(t, "serve", "--addr=127.0.0.1:0", "--dsn", dsn)
	capped.Path, capped.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -d 524288 && exec "$@"`, "sh"}, capped.Args...)
	return shoptest.ServeCommand(t, capped)
}

func TestOrdersGoOnBesideSlowDownloadsAndAbandonedSearches(t *testing.T) {
	dsn := testdb.DSN(t)
	db := testdb.Open(t, dsn)
	for batch := range 5 {
		rows := make([]string, 5000)
		for i := range rows {
			rows[i] = fmt.Sprintf("('%d-%d', 'Woollen scarf %[2]d')", batch, i)
		}
		testdb.Exec(t, db, "INSERT INTO product (sku, name) VALUES "+strings.Join(rows, ","))
	}
	pictures, noise := catalog.NewPictures(db), make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	names := make([]string, 24)
	for i := range names {
		var err error
		if names[i], err = pictures.Add(t.Context(), strings.NewReader(fmt.Sprint("GIF89a", i, string(noise)))); err != nil {
			t.Fatal(err)
		}
	}
	node := serveInLittleMemory(t, dsn)
	node.AddProduct("mug", 1000)
	get := func(path string) *net.TCPConn {
		conn, err := net.Dial("tcp", strings.TrimPrefix(node.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10)
		_, _ = fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: shop\r\n\r\n", path)
		return conn.(*net.TCPConn)
	}
	var downloads []net.Conn
	for i := range 900 {
		downloads = append(downloads, get("/pictures/"+names[i%len(names)]))
	}
	for i := range 3000 {
		_ = get(fmt.Sprint("/?q=nothing", i)).Close()
		if i%50 == 0 {
			order := shoptest.Call{Method: http.MethodPost, Path: "/orders", Key: fmt.Sprint(i), Body: shoptest.Cart("buyer", "mug")}
			shoptest.Must[api.Order](t, node.Once(order), http.StatusCreated)
		}
	}
	status := make([]byte, len("HTTP/1.1 200"))
	for _, conn := range append(downloads, get("/?q=scarf")) {
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := conn.Read(status); err != nil || string(status) != "HTTP/1.1 200" {
			t.Errorf("got %q, %v", status, err)
		}
		_ = conn.Close()
	}
	node.Stop()
	peak := node.Cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	if t.Logf("the node took %d MiB", peak>>20); peak > 512<<20 {
		t.Error("that is too much")
	}
}
