using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Routing;
using Microsoft.AspNetCore.Server.Kestrel.Https;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using SciTS.Core;

namespace SciTS.Ingest.Http;

/// <summary>Kestrel with the gate and the error replies in front. It reads no settings but ours.</summary>
internal sealed class WebServer : IAsyncDisposable
{
    private static readonly TimeSpan LastRequests = TimeSpan.FromSeconds(5);

    private readonly WebApplication app;
    private readonly ServeSettings settings;

    public WebServer(ServeSettings settings, Counters counters, Action<string> log)
    {
        this.settings = settings;
        var gate = new Gate(settings);
        HttpsConnectionAdapterOptions? tls = settings.Tls is { } files
            ? LoadCertificate(files.Certificate, files.Key)
            : null;
        WebApplicationBuilder builder = WebApplication.CreateEmptyBuilder(
            new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory }
        );
        builder
            .Services.AddRouting()
            .AddSingleton<IHostLifetime, NoSignals>()
            .Configure<HostOptions>(host => host.ShutdownTimeout = LastRequests);
        builder.WebHost.UseKestrel(kestrel =>
        {
            kestrel.AddServerHeader = false;

            // With room for the framing of chunks.
            kestrel.Limits.MaxRequestBodySize = Limits.BodyBytes + (Limits.BodyBytes / 4);
            kestrel.Limits.MaxConcurrentConnections = Limits.Connections;
            kestrel.Listen(settings.Listen, listener => _ = tls is null ? listener : listener.UseHttps(tls));
        });
        builder.WebHost.UseSockets(sockets => sockets.MaxReadBufferSize = 3 * LargerBlocks.Bytes);
        builder.Services.AddSingleton<IMemoryPoolFactory<byte>, LargerBlocks>();
        app = builder.Build();
        app.Use(
            async (context, next) =>
            {
                await next(context);
                Garbage.CollectIfMuch();
            }
        );
        app.Use(new ErrorReplies(counters, log).InvokeAsync);
        app.UseRouting();
        app.Use(
            (context, next) =>
            {
                context.Response.Headers["X-Influxdb-Version"] = InfluxRoutes.Version;
                context.Response.Headers["X-Influxdb-Build"] = "SciTS";
                context.Response.Headers.XContentTypeOptions = "nosniff";
                context.Response.Headers.CacheControl = "no-store";
                context.Response.Headers["Cross-Origin-Resource-Policy"] = "same-origin";
                gate.Check(context);
                return next(context);
            }
        );
    }

    /// <summary>For routes that need no token.</summary>
    public IEndpointRouteBuilder Open => app;

    /// <summary>Known once it has started.</summary>
    public Uri Url => new(app.Urls.First());

    public IEndpointRouteBuilder Needing(Access access) => app.MapGroup("").WithMetadata(access);

    public async Task StartAsync(CancellationToken cancel)
    {
        try
        {
            await app.StartAsync(cancel);
        }
        catch (Exception error) when (error is IOException or SocketException)
        {
            throw new InputException(
                $"{settings.Listen} cannot be listened on: {error.GetBaseException().Message}.",
                "Stop the program that uses it, or choose another address with --listen."
            );
        }
    }

    /// <summary>Lets the requests that are under way finish, for a few seconds.</summary>
    public async ValueTask DisposeAsync()
    {
        await app.StopAsync();
        await app.DisposeAsync();
    }

    public static HttpsConnectionAdapterOptions LoadCertificate(string certificate, string key)
    {
        try
        {
            X509Certificate2Collection chain = [];
            chain.ImportFromPemFile(certificate);
            return new()
            {
                ServerCertificate = X509Certificate2.CreateFromPemFile(certificate, key),
                ServerCertificateChain = chain,
            };
        }
        catch (Exception error)
            when (error is IOException or UnauthorizedAccessException or CryptographicException or ArgumentException)
        {
            throw new InputException(
                $"The certificate {certificate} with the key {key} cannot be used: {error.Message}",
                "Give 'tls.certificate' and 'tls.key' PEM files that belong together, the key without a passphrase."
            );
        }
    }

    /// <summary>The command handles signals, because more than the web server has to stop.</summary>
    private sealed class NoSignals : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
