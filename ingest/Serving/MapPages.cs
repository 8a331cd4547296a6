using Microsoft.AspNetCore.Routing;
using SciTS.Core.ClickHouse;

namespace SciTS.Ingest.Serving;

/// <param name="open">For routes that need no token.</param>
/// <param name="reading">For routes that need the read token.</param>
/// <param name="openStore">
/// Gives the shared, read-only session on the store's database, or refuses while ClickHouse is away.
/// </param>
public delegate void MapPages(
    IEndpointRouteBuilder open,
    IEndpointRouteBuilder reading,
    Func<CancellationToken, Task<ClickHouseSession>> openStore
);
