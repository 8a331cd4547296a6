using System.Collections.Concurrent;
using SciTS.Core.Recording;

namespace SciTS.Server.Http;

/// <summary>Keeps a few deliveries of moderate size, so that a request need not allocate their columns.</summary>
internal sealed class DeliveryPool
{
    private const int MaxKeptCapacity = 1 << 17;
    private const int MaxKeptDeliveries = 4;

    private readonly ConcurrentQueue<Delivery> spare = [];

    public Delivery Rent() => spare.TryDequeue(out Delivery? kept) ? kept : new Delivery();

    public void Return(Delivery delivery)
    {
        if (delivery.Samples.Capacity <= MaxKeptCapacity && spare.Count < MaxKeptDeliveries)
        {
            delivery.Clear();
            spare.Enqueue(delivery);
        }
    }
}
