package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shop/shop/internal/catalog"
	"github.com/shop/shop/internal/order"
	"github.com/shop/shop/internal/test/testdb"
)

// groupSize is that of every group in a clothes shop: 20 colours in 10 sizes.
const groupSize = 200

var (
	clothesShop = size{"clothes", 250_000, 200_000, 256, 0}

	cuts      = strings.Fields("Alpine Boxy Classic Cropped Everyday Fjällräv Harbour Lightweight Oversized Quilted Relaxed Tailored Vintage Waterproof")
	fabrics   = strings.Fields("alpaca canvas cashmere corduroy cotton denim fleece leather linen merino silk tweed")
	garments  = strings.Fields("anorak blazer blouse cardigan chinos dress gilet hoodie jacket jumper parka pyjamas shirt skirt trousers")
	syllables = strings.Fields("ba cé dor el fin gra hol is jo kal lu mar nø or pe quin ro sa tor ul ve wen ya zu")
	colours   = strings.Fields("Amber Black Burgundy Charcoal Coral Cream Ecru Fern Indigo Ivory Khaki Lilac Mustard Navy Ochre Olive Rust Sand Slate Teal")
	sizes     = strings.Fields("XXS XS S M L XL XXL 3XL 4XL 5XL")

	chineseFabrics  = strings.Fields("纯羊毛 真丝 亚麻 纯棉 羊绒 牛仔 灯芯绒")
	chineseGarments = strings.Fields("围巾 连衣裙 衬衫 外套 毛衣 长裤 旗袍 风衣")
	chineseColours  = strings.Fields("黑色 白色 红色 藏青 米色 灰色 驼色 墨绿 酒红 天蓝 杏色 粉色 咖啡 卡其 紫色 橙色 黄色 湖蓝 银灰 军绿")
)

// fillClothesShop makes a shop of large groups. Of ten groups, two are sold out ("Archive"), one is down to its
// last units ("Outlet"), one lacks its first colour ("Season"), and one is named in Chinese.
// Half the groups have SKUs that follow each other, and half have barcodes, which lie all over the table.
func fillClothesShop(tb testing.TB, size size) string {
	dsn := testdb.Blank(tb)
	r := newFixture(tb, dsn, size, 0)
	r.saveProducts(size.products, clothesSKU, r.describeClothes)
	r.placePastOrders(func(i int) string { // only groups with plenty
		n := r.skewed(i, 0, size.products/2)
		return clothesSKU(n/(5*groupSize)*10*groupSize + n%(5*groupSize))
	})
	r.each(size.orders/1000+1, func(i int) error {
		_, err := r.place(order.Request{Customer: "regular", Lines: []order.Line{{SKU: clothesSKU(i), Quantity: 1}}})
		return err
	})
	return dsn
}

func clothesSKU(i int) string {
	if group := i / groupSize; group/10%2 == 0 {
		return fmt.Sprintf("ST%04d-%s-%s", group, strings.ToUpper(colours[i%groupSize/len(sizes)]), sizes[i%len(sizes)])
	}
	return fmt.Sprintf("4%012d", int64(i)*618_033_988_749%1_000_000_000_000) // the factor is coprime to the modulus
}

func (r *fixture) pick(words []string, i, n int) string {
	return words[r.draw(i, n)%uint64(len(words))]
}

func (r *fixture) describeClothes(i int, p *catalog.Product) {
	group, position := i/groupSize, i%groupSize
	pick := func(words []string, n int) string { return r.pick(words, group, n) }
	model := pick(syllables, 1) + pick(syllables, 2) + pick(syllables, 3)
	name, colour := fmt.Sprintf("%s %s %s “%s”", pick(cuts, 4), pick(fabrics, 5), pick(garments, 6), model), colours[position/len(sizes)]
	switch group % 10 {
	case 4:
		name, colour = fmt.Sprint(pick(chineseFabrics, 5), pick(chineseGarments, 6), " ", group, "款"), chineseColours[position/len(sizes)]
	case 5, 6:
		name, p.Stock = name+", Archive", 0
	case 7:
		if name, p.Stock = name+", Outlet", 0; position%90 == 89 {
			p.Stock = 2
		}
	case 8:
		if name += ", Season"; position < len(sizes) {
			p.Stock = 0
		}
	}
	p.Name, p.Variant, p.Group, p.Position = name, colour+" / "+sizes[i%len(sizes)], fmt.Sprint("style-", group), int64(position)
	p.Price += int64(position%len(sizes)) * 100
	if position%len(sizes) == 0 {
		p.Picture = fmt.Sprintf("https://pictures.example/%d/%d.jpg", group, position)
		p.Description = "Made to last, from materials that age well. Wash cold, dry flat, and mend it when it needs it."
	}
}
