# cases.pl SECONDS CASE: burns CPU in Perl, under and over native frames.
use strict;
use warnings;
use utf8;

package Shop::Cart;    ## no critic (RequireFilenameMatchesPackage)

use List::Util qw(first);
use Sub::Util  qw(set_subname);

sub repeat {
    my ($work) = @_;
    my $stop = (times)[0] + $ARGV[0];
    $work->() while (times)[0] < $stop;
    return;
}

sub inner {
    my $total = 0;
    $total = ( $total + 3 ) * 5 % 7 for 1 .. 20_000;    # the hot line
    return $total;
}

sub middle { return inner() + 1 }
sub outer  { return middle() + 1 }

sub recurse {
    my ($depth) = @_;
    no warnings 'recursion';    ## no critic (ProhibitNoWarnings)
    return $depth ? recurse( $depth - 1 ) + 1 : inner();
}

# Perl runs what follows an eval in a sub that native code has called in one more loop.
sub TIESCALAR { return bless {}, shift }
sub FETCH     { return eval { 1 } + outer() }

sub chain    { return repeat( sub { outer() } ) }
sub callback { return repeat( sub { first { inner() } 1 } ) }
sub sorted   { return repeat( sub { my @items = sort { inner() } 1, 2 } ) }
sub names    { return repeat( set_subname( 'Shop::Cart::größe', sub { inner() + 1 } ) ) }
sub deep     { return repeat( sub { recurse(1500) } ) }

sub tied_variable {
    tie my $variable, __PACKAGE__;
    return repeat( sub { $variable + 1 } );
}

sub in_thread {
    require threads;
    return threads->create( \&chain )->join;
}

# Each sub is freed before the next is compiled.
sub churn {
    my $number = 0;
    return repeat(
        sub {
            my $digits = sprintf '%06d', ++$number;
            local $0 = "guest$digits";
            ## no critic (ProhibitStringyEval)
            eval "sub first$digits { inner() + 1 } first$digits()" or die $@;
            delete $Shop::Cart::{"first$digits"};
        }
    );
}

__PACKAGE__->can( $ARGV[1] )->();
