// Cases SECONDS CASE: burns CPU in .NET, under and over native frames.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Text;

namespace Shop;

public class Cart<T>
{
    public class Größe
    {
        [MethodImpl(MethodImplOptions.NoInlining)]
        public int Total<TOther>() => Cases.Inner() + 1;
    }
}

public static unsafe class Cases
{
    static double seconds;
    static int sink;

    static void Repeat(Func<int> work)
    {
        var watch = Stopwatch.StartNew();
        while (watch.Elapsed.TotalSeconds < seconds)
            sink += work();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Inner()
    {
        int total = sink;
        for (int i = 0; i < 50000; i++)
            total = (total + 3) * 5 % 7;
        return total;
    }

    // Once optimized, these two keep no frame pointer.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Middle() => Inner() + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Outer() => Middle() + 1;

    public static void Chain() => Repeat(Outer);

    public static void Names() => Repeat(() => new Cart<long>.Größe().Total<string>() + 1);

    public static void Library() => Repeat(() =>
    {
        Array.Sort(new[] { "a", "b" }, (_, _) => Outer());
        return 0;
    });

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Leaf(int value) => value * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Twig(int value) => Leaf(value) + value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Branch(int value) => Twig(value) + Twig(value + 1) + Twig(value + 2) + value;

    static int Trunk()
    {
        int total = 0;
        for (int i = 0; i < 10000; i++)
            total += Branch(i);
        return total;
    }

    // Most of its time is in prologues and epilogues.
    public static void Calls() => Repeat(Trunk);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Fail() => throw new InvalidOperationException();

    static int Attempt()
    {
        try
        {
            return Fail();
        }
        catch (InvalidOperationException)
        {
            return Outer() + 1;
        }
    }

    public static void Exceptions() => Repeat(Attempt);

    [DllImport("libc", EntryPoint = "qsort")]
    static extern void Sort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);

    [UnmanagedCallersOnly]
    static int Compare(int* one, int* other) => Outer() + 1;

    static int SortInC()
    {
        int* items = stackalloc int[2];
        Sort(items, 2, sizeof(int), &Compare);
        return 0;
    }

    public static void Callback() => Repeat(SortInC);

    public static int Guest000000() => Inner() + 1;

    static Func<int> Generate(string digits)
    {
        var method = new DynamicMethod("first" + digits, typeof(int), null);
        var code = method.GetILGenerator();
        code.Emit(OpCodes.Call, typeof(Cases).GetMethod("Inner"));
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Add);
        code.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>();
    }

    // A copy of this assembly, in which one method has another name.
    static Func<int> Load(string digits)
    {
        byte[] image = File.ReadAllBytes(typeof(Cases).Assembly.Location);
        Encoding.ASCII.GetBytes(digits).CopyTo(image, image.AsSpan().IndexOf(Encoding.ASCII.GetBytes("Guest" + 0.ToString("D6"))) + 5);
        // A compiler stamps each file with a hash of its content.
        BitConverter.GetBytes(int.Parse(digits)).CopyTo(image, BitConverter.ToInt32(image, 0x3c) + 8);
        var context = new AssemblyLoadContext(null, isCollectible: true);
        Type copy = context.LoadFromStream(new MemoryStream(image)).GetType("Shop.Cases");
        context.Unload();
        return copy.GetMethod("Guest" + digits).CreateDelegate<Func<int>>();
    }

    // Each method's code is freed before long.
    public static void Churn()
    {
        int number = 0;
        Repeat(() =>
        {
            string digits = (++number).ToString("D6");
            Func<int> guest = number % 2 == 0 ? Generate(digits) : Load(digits);
            File.WriteAllText("/proc/self/comm", "guest" + digits);
            for (int i = 0; i < 100; i++)
                sink += guest();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            return 0;
        });
    }

    static void Main(string[] arguments)
    {
        seconds = double.Parse(arguments[0]);
        // Tests leave out the samples from before this time, and from after the next.
        Console.WriteLine(DateTimeOffset.Now.ToUnixTimeMilliseconds());
        typeof(Cases).GetMethod(arguments[1], BindingFlags.Public | BindingFlags.Static | BindingFlags.IgnoreCase).CreateDelegate<Action>()();
        Console.WriteLine(DateTimeOffset.Now.ToUnixTimeMilliseconds());
        System.Threading.Thread.Sleep(int.Parse(Environment.GetEnvironmentVariable("LINGER_MS") ?? "0"));
    }
}
