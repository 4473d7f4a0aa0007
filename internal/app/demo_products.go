package app

import (
	"strings"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/stock"
)

const (
	demoName     = "Fern & Ember"
	demoUpcoming = "WATCH"
)

// demoListings have their pictures in web/static/demo, named after the SKUs.
var demoListings = []struct {
	sku, name    string
	price, limit int64
	sizes        []string
	stock        []int64 // of each size
	description  string
}{
	{
		sku: "BEANIE", name: "Bobble Beanie", price: 3400, stock: []int64{64},
		description: "Chunky lambswool with a deep turn-up that covers the ears.\n\nOne size. Wash by hand and dry flat.",
	},
	{
		sku: "BLANKET", name: "Camp Blanket Set", price: 14800, stock: []int64{18},
		description: "Three striped wool blankets in a leather carrier: one for the ground, and two for when the fire burns low.\n\nEach is 130 × 180 cm.",
	},
	{
		sku: "PACK", name: "Canvas Daypack", price: 12900, stock: []int64{27},
		description: "Waxed canvas on a leather base, with a side pocket each for a flask and a map.\n\nHolds 22 litres, or lunch and a spare jumper.",
	},
	{
		sku: "MUG", name: "Enamel Mug", price: 1800, stock: []int64{240},
		description: "Steel under two coats of enamel. It can stand on the stove, and looks better for every chip.\n\nHolds 350 ml.",
	},
	{
		sku: "NOTEBOOK", name: "Field Notebooks", price: 2200, stock: []int64{130},
		description: "One cloth-bound and ruled, one in card and plain, and a pencil that still writes in the rain.\n\nA6, 96 pages each.",
	},
	{
		sku: demoUpcoming, name: "Field Watch No. 2", price: 24500, stock: []int64{50},
		description: "A hand-wound watch with a forest-green dial and hands that glow through the night.\n\n38 mm steel case, leather strap. The first run is fifty.",
	},
	{
		sku: "FERN", name: "Potted Fern", price: 2800, stock: []int64{35},
		description: "A little of the forest floor for the windowsill, in a terracotta pot with its saucer.\n\nLikes shade and damp soil. About 35 cm tall.",
	},
	{
		sku: "SHOE", name: "Ridge Runner, First Edition", price: 16500, limit: 1,
		sizes: []string{"EU 39", "EU 40", "EU 41", "EU 42", "EU 43", "EU 44"}, stock: []int64{4, 7, 9, 9, 7, 4},
		description: "Our first shoe: suede and canvas on a gum sole that grips wet rock.\n\nWe made forty pairs, and will not make this colour again.",
	},
	{
		sku: "LANTERN", name: "Storm Lantern", price: 5600, stock: []int64{3},
		description: "Burns for twenty hours on one filling, whatever the wind is doing.\n\nPainted steel and heatproof glass, 25 cm tall. These are the last of the season.",
	},
	{
		sku: "POT", name: "Stovetop Coffee Pot", price: 4200, stock: []int64{52},
		description: "Strong coffee in four minutes, on a kitchen hob or a camp stove.\n\nMakes three small cups, or one honest mug.",
	},
	{
		sku: "TEE", name: "Sundown Tee", price: 3200,
		sizes: []string{"XS", "S", "M", "L", "XL"}, stock: []int64{12, 30, 44, 38, 0},
		description: "Heavy organic cotton, screen-printed with the view from the top.\n\nA relaxed fit: take your usual size.",
	},
	{
		sku: "FLASK", name: "Trail Flask", price: 3800, stock: []int64{86},
		description: "Double-walled steel that keeps tea hot from dawn to dusk. The cup comes with it.\n\nHolds 750 ml.",
	},
}

func demoProducts() (products []catalog.Product) {
	for _, listing := range demoListings {
		for i, units := range listing.stock {
			p := catalog.Product{SKU: listing.sku, Quantities: stock.Quantities{Stock: units}, Details: catalog.Details{
				Name: listing.name, Price: listing.price, Description: listing.description, LowStock: catalog.DefaultLowStock,
				Picture: "/static/demo/" + strings.ToLower(listing.sku) + ".svg", Rules: catalog.Rules{LimitPerCustomer: listing.limit},
			}}
			if listing.sizes != nil {
				p.SKU += "-" + strings.TrimPrefix(listing.sizes[i], "EU ")
				p.Group, p.Variant, p.Position = strings.ToLower(listing.sku), listing.sizes[i], int64(i)
			}
			products = append(products, p)
		}
	}
	return products
}
