# cases.rb SECONDS CASE: burns CPU in Ruby, under and over native frames.
SECONDS = Float(ARGV[0])

def repeat
  stop = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + SECONDS
  yield while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < stop
end

module Shop
  module Pricing
    def inner
      total = count = 0
      total = ((total + 3) * 5 % 7) + ((total - 1) * 2 % 5) while (count += 1) < 30_000 # the hot line
      total
    end
  end

  class Cart
    include Pricing
    @first = 1

    def self.outer(cart) = cart.middle + 1
    def middle = inner + 1
    def sorted = [1].sort_by { inner }
    def größe = inner + 1
    def recurse(depth) = depth.zero? ? inner : recurse(depth - 1) + 1
  end
end

CART = Shop::Cart.new

def chain = repeat { Shop::Cart.outer(CART) }
def callback = repeat { CART.sorted }
def names = repeat { CART.größe }
def deep = repeat { CART.recurse(1500) }
def threads = Array.new(2) { Thread.new { chain } }.each(&:join)
def child = Process.wait(fork { chain })

def fibers
  fiber = Fiber.new { loop { Fiber.yield(Shop::Cart.outer(CART)) } }
  repeat { fiber.resume }
end

# Each class is freed before long, and the collector moves what is left.
def churn
  number = 0
  repeat do
    digits = format("%06d", number += 1)
    guest = Class.new
    guest.class_eval(<<~CODE, "guest#{digits}.rb")
      def first#{digits} = [1].each { second#{digits} }
      def second#{digits} = CART.inner + 1
    CODE
    Process.setproctitle("guest#{digits}")
    File.write("/proc/self/comm", "guest#{digits}")
    3.times { guest.new.send("first#{digits}") }
    GC.compact if (number % 20).zero?
  end
end

send(ARGV[1])
