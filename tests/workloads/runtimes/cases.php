<?php

// cases.php SECONDS CASE: burns CPU in PHP, under and over native frames.

namespace Shop;

function repeat(callable $work)
{
    $stop = microtime(true) + ($_SERVER['argv'][1] ?? $_SERVER['SECONDS']);
    while (microtime(true) < $stop) {
        $work();
    }
}

function inner()
{
    for ($total = $count = 0; $count < 50000; $total = ($total + ++$count) * 5 % 7) { // the hot line
        continue;
    }
    return $total;
}

class Cart
{
    public static function outer($cart)
    {
        return $cart->middle() + 1;
    }

    public function middle()
    {
        return inner() + 1;
    }

    public function größe() // phpcs:ignore
    {
        yield inner();
    }

    public function recurse($depth)
    {
        return $depth ? $this->recurse($depth - 1) + 1 : inner();
    }
}

function chain()
{
    $cart = new Cart();
    repeat(fn() => Cart::outer($cart));
}

function callback()
{
    repeat(function () {
        $items = [1, 2];
        usort($items, fn() => inner());
    });
}

function names()
{
    repeat(fn() => iterator_to_array((new Cart())->größe()));
}

function deep()
{
    repeat(fn() => (new Cart())->recurse(1500));
}

function fibers()
{
    $fiber = new \Fiber(function () {
        while (true) {
            \Fiber::suspend(Cart::outer(new Cart()));
        }
    });
    $fiber->start();
    repeat(fn() => $fiber->resume());
}

function regexp()
{
    $text = str_repeat('ab1 ', 50000);
    repeat(fn() => preg_match('/(?:[a-z]+\d ){5}\d/', $text) + 1);
}

// Each closure's code is freed before the next is compiled.
function churn()
{
    $number = 0;
    repeat(function () use (&$number) {
        $digits = sprintf('%06d', ++$number);
        file_put_contents("guest$digits.php", '<?php return fn() => Shop\inner() + 1;');
        $guest = include "guest$digits.php";
        unlink("guest$digits.php");
        file_put_contents('/proc/self/comm', "guest$digits");
        $guest() + $guest() + $guest();
        file_put_contents('/proc/self/comm', 'php');
    });
}

('Shop\\' . ($_SERVER['argv'][2] ?? $_SERVER['CASE']))();
