// Package visitor says which network addresses count as one visitor, for every cap on visitors.
package visitor

import "net/netip"

// An IPv6 subscriber usually has a /56 to choose addresses from, and anyone can get a /48.
const (
	subscriberBits = 56
	siteBits       = 48
	visitorsInSite = 10
)

// Of gives an IPv4 address, or the IPv6 network of one subscriber. What is no address gives the zero Prefix.
func Of(address string) netip.Prefix {
	ip, _ := netip.ParseAddr(address)
	ip = ip.Unmap()
	prefix, _ := ip.Prefix(min(ip.BitLen(), subscriberBits))
	return prefix
}

// A Network is a range of addresses, which gets the allowance of so many visitors.
type Network struct {
	Name     string // stored with the network's counts
	Visitors int
}

// Networks lists the ranges that an address counts against, narrowest first.
func Networks(address string) []Network {
	const label, maxTextBytes = "address:", 48
	switch own := Of(address); {
	case address == "":
		return nil
	case !own.IsValid():
		return []Network{{label + address[:min(len(address), maxTextBytes)], 1}}
	case own.Addr().Is4():
		return []Network{{label + own.Addr().String(), 1}}
	default:
		site := netip.PrefixFrom(own.Addr(), siteBits).Masked()
		return []Network{{label + own.String(), 1}, {label + site.String(), visitorsInSite}}
	}
}
