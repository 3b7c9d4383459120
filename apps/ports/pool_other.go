//go:build !linux

package ports

func ephemeralSpan() span { return span{49_152, 65_535} }
