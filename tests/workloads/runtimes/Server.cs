// Server PORT: an ASP.NET server on loopback, which answers with JSON.
using System.Linq;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
var app = builder.Build();
app.MapGet("/items/{id}", (int id) =>
    Enumerable.Range(id, 500).Select(n => new { Id = n, Name = $"item {n}" }).OrderBy(item => item.Name).ToList());
app.Run($"http://127.0.0.1:{args[0]}");
