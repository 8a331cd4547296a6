namespace SciTS.Store.Folding;

/// <summary>The weighted sum, mean and spread of some values.</summary>
internal struct Moments
{
    // It is kept beside the total, because the spread needs a mean that has not lost digits to a long sum.
    private double mean;

    /// <param name="squares">The weighted sum of the squared distances from the mean.</param>
    public Moments(double weight, double total, double squares)
    {
        (Weight, Total, Squares) = (weight, total, squares);
        mean = weight > 0 ? total / weight : 0;
    }

    public double Weight { get; private set; }

    public double Total { get; private set; }

    public double Squares { get; private set; }

    public void Add(double value, double weight) =>
        Add(
            new Moments
            {
                Weight = weight,
                Total = value * weight,
                mean = value,
            }
        );

    // Chan's formula, which loses no small spread on a large offset.
    public void Add(in Moments other)
    {
        if (other.Weight == 0)
        {
            return;
        }

        if (Weight == 0)
        {
            this = other;
            return;
        }

        double distance = other.mean - mean;
        double weight = Weight + other.Weight;
        Squares += other.Squares + (distance * distance * Weight * other.Weight / weight);
        mean += distance * other.Weight / weight;
        Weight = weight;
        Total += other.Total;
    }
}
