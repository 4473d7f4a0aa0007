package chaos

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shop/shop/internal/api"
	"github.com/shop/shop/internal/list"
	"github.com/shop/shop/internal/test/shoptest"
)

const stockChanged = "product.stock_changed"

// An event is an item of the feed, or without its ID a webhook's body.
type event struct {
	ID        string         `json:"id"`
	Type      string         `json:"type"`
	Timestamp string         `json:"timestamp"`
	Version   int64          `json:"version"`
	Data      jsontext.Value `json:"data"`
}

// A digest stands for all of an event but its ID.
type digest [sha256.Size]byte

func (e event) digest() digest {
	return sha256.Sum256(fmt.Append(nil, e.Type, e.Timestamp, e.Version, string(e.Data)))
}

// order is an order as its event left it, or zero for a product's event.
func (e event) order() (o api.Order) {
	if strings.HasPrefix(e.Type, "order.") {
		_ = json.Unmarshal(e.Data, &o) // what is left zero fails the comparisons
	}
	return o
}

// A feedReader follows the feed from its start.
type feedReader struct {
	cursor string
	events []event
}

// catchUp reads pages until there are no more.
func (r *feedReader) catchUp(j *journal, via route, limit int) {
	type page struct {
		Items []event `json:"items"`
		More  bool    `json:"more"`
		Next  string  `json:"next"`
	}
	for more := true; more; {
		got, ok := ask[page](j, via, shoptest.Call{Method: "GET", Path: fmt.Sprintf("/events?limit=%d&cursor=%s", limit, url.QueryEscape(r.cursor))})
		if !ok {
			return
		}
		r.cursor, r.events, more = got.Next, append(r.events, got.Items...), got.More
	}
}

// readFeed asks any node, for pages of any size.
func (s shopper) readFeed() {
	s.feed.catchUp(s.journal, pick(s.random, []route{s.usual, s.other}), 1+s.random.IntN(100))
}

// checkFeed reads the feed anew, and gives it. It must be what the reader got during the faults, and tell each order's and product's whole story.
func (f *fleet) checkFeed(orders map[string]api.Order, products map[string]api.Product, found findings) []event {
	var whole feedReader
	whole.catchUp(f.journal, f.roundRobin(0), 1000)
	f.feed.catchUp(f.journal, f.roundRobin(0), 1000)
	f.done["events"] = len(whole.events)
	read := map[string]digest{}
	for _, e := range f.feed.events {
		if _, twice := read[e.ID]; twice {
			found.add(eventWrong, "the reader got %s twice", e.ID)
		}
		read[e.ID] = e.digest()
	}
	for _, e := range whole.events {
		if got, ok := read[e.ID]; !ok {
			found.add(eventMissing, "%s %s is behind the reader's cursor, and the reader never got it", e.Type, e.ID)
		} else if got != e.digest() {
			found.add(eventWrong, "%s %s has changed since the reader got it", e.Type, e.ID)
		}
		delete(read, e.ID)
	}
	for id := range read {
		found.add(eventMissing, "the reader got %s, which has left the feed", id)
	}
	f.checkOrderEvents(orders, found)
	f.checkMirror(products, found)
	return whole.events
}

// checkOrderEvents wants one event for each version, in order, showing the order as its client was shown it.
func (f *fleet) checkOrderEvents(orders map[string]api.Order, found findings) {
	stories := map[string][]event{}
	for _, e := range f.feed.events {
		if id := e.order().ID; id != "" {
			stories[id] = append(stories[id], e)
		}
	}
	shown := map[string][]api.Order{}
	for _, e := range f.orders {
		shown[e.id()] = e.confirmed
	}
	for id, o := range orders {
		story := stories[id]
		delete(stories, id)
		versions := list.Map(story, func(e event) int64 { return e.Version })
		switch {
		case int64(len(story)) < o.Version:
			found.add(eventMissing, "order %s is at version %d, and has events for %v", id, o.Version, versions)
		case int64(len(story)) > o.Version || !slices.IsSorted(versions):
			found.add(eventWrong, "order %s is at version %d, and has events for %v", id, o.Version, versions)
		default:
			for _, then := range append(shown[id], o) {
				if then.Version <= o.Version && !reflect.DeepEqual(story[then.Version-1].order(), then) {
					found.add(eventWrong, "order %s was shown as %+v, and its event has %s", id, then, story[then.Version-1].Data)
				}
			}
		}
	}
	for id := range stories {
		found.add(eventWrong, "the feed tells of order %s, which does not exist", id)
	}
}

// checkMirror mirrors stock from the events, as docs/sync.md does, and must end with what the shop has.
func (f *fleet) checkMirror(products map[string]api.Product, found findings) {
	mirror, versions := map[string]api.Quantities{}, map[string]int64{}
	for _, e := range f.feed.events {
		if e.Type != stockChanged {
			continue
		}
		var now api.Quantities
		must(f.t, json.Unmarshal(e.Data, &now))
		if last, known := versions[now.SKU]; known && e.Version <= last {
			found.add(eventWrong, "version %d of product %s came after %d", e.Version, now.SKU, last)
			continue
		}
		if now.Locations == nil {
			now.Locations = mirror[now.SKU].Locations
		}
		mirror[now.SKU], versions[now.SKU] = now, e.Version
	}
	for sku, p := range products {
		want := api.Quantities{
			SKU: sku, Stock: p.Stock, Short: p.Short, OnHand: p.OnHand, Committed: p.Committed, Incoming: p.Incoming, Tracked: p.Tracked, Locations: p.Locations,
		}
		if !reflect.DeepEqual(mirror[sku], want) {
			found.add(eventMissing, "the events leave a mirror with %+v, and the shop has %+v", mirror[sku], want)
		}
	}
}

// checkWebhooks wants each event posted at least once, always with the same body, and nothing else.
func (f *fleet) checkWebhooks(events []event, found findings) {
	f.providers.mu.Lock()
	defer f.providers.mu.Unlock()
	posted := maps.Clone(f.providers.webhooks)
	f.done["webhooks"], f.done["repeats of webhooks"] = len(posted), 0
	for _, e := range events {
		bodies := posted[e.ID]
		delete(posted, e.ID)
		f.done["repeats of webhooks"] += max(0, len(bodies)-1)
		if len(bodies) == 0 && e.Type != stockChanged {
			found.add(eventMissing, "%s %s was never posted", e.Type, e.ID)
		} else if slices.ContainsFunc(bodies, func(body digest) bool { return body != e.digest() }) {
			found.add(eventWrong, "%s %s was posted with another body", e.Type, e.ID)
		}
	}
	for id := range posted {
		found.add(eventWrong, "%s was posted, and is not in the feed", id)
	}
}
