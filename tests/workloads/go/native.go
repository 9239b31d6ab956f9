package main

// __attribute__((noinline)) void c_spin(void)
// {
// 	for (long i = 0; i < 1000000; i++)
// 		__asm__ volatile("" : "+r"(i));
// }
import "C"

//go:noinline
func callC() {
	C.c_spin()
}

func init() {
	cases["cgo"] = callC
}
